import { stringify } from 'yaml';
import { calendarIn } from '../../model/calendar.ts';
import { LIMITS } from '../../model/limits.ts';
import { Refusal } from '../../model/refusal.ts';
import { listOf } from '../../model/schedule.ts';
import { withoutDefaults } from '../../scheduler/defaults.ts';
import { amount } from '../../model/words.ts';
import { connect, gather, type RemoteOptions } from '../connect.ts';
import { printJson, remark } from '../output/print.ts';

export async function exportSchedules(
  options: RemoteOptions & { source?: string; tag?: string },
): Promise<void> {
  const client = await connect(options);
  const { items } = await gather((page) =>
    client.list({ source: options.source, tag: options.tag, ...page }),
  );
  // Applying "***" in the place of a credential would break the schedule.
  const masked = items.find((item) => item.masked);
  if (masked)
    throw new Refusal(
      'forbidden',
      `this token may not read "${masked.name}" whole; export needs an admin's token, or an editor's with --source`,
    );
  const named = new Set(items.flatMap(({ limit }) => listOf(limit)));
  const limits = (await gather((page) => client.limits(page))).items.filter(({ name, source }) =>
    options.tag ? named.has(name) : source === (options.source ?? source),
  );
  const calendars = (await gather((page) => client.calendars(page))).items.filter(
    ({ source }) => !options.tag && source === (options.source ?? source),
  );
  const sources = [...new Set([...items, ...limits, ...calendars].map(({ source }) => source))];
  const file = {
    source: sources.length === 1 && !options.tag ? sources[0] : undefined,
    limits:
      limits.length > 0
        ? Object.fromEntries(limits.map(({ name, concurrent, rate }) => [name, { concurrent, rate }]))
        : undefined,
    calendars:
      calendars.length > 0
        ? Object.fromEntries(calendars.map((each) => [each.name, calendarIn(each)]))
        : undefined,
    schedules: items.map((item) => withoutDefaults(item)),
  };

  if (options.json) printJson(file);
  else process.stdout.write(stringify(file, { lineWidth: 0, aliasDuplicateObjects: false }));
  if (sources.length > 1)
    remark(
      `These come from ${sources.length} sources, but a file can change only one; export each with --source.`,
    );
  if (items.length > LIMITS.schedules)
    remark(
      `One file may hold ${amount(LIMITS.schedules)} schedules; export these by --source or --tag to apply them.`,
    );
}
