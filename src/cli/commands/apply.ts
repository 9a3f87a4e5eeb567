import { hideCredentials } from '../../actions/credentials.ts';
import { changeInWords } from '../../model/audit.ts';
import { Refusal } from '../../model/refusal.ts';
import { amount, limitInWords } from '../../model/words.ts';
import type { ApplyResult } from '../../scheduler/control/apply.ts';
import type { Schedule } from '../../scheduler/definition.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { connect, type RemoteOptions } from '../connect.ts';
import { print, printJson, progress, styled } from '../output/print.ts';
import { printRetimed, printTimingChange, remarkOnObstacles } from '../output/schedule.ts';
import { readScheduleFile } from '../schedule-file/read.ts';
import { shellWord } from '../terminal.ts';

export async function apply(
  path: string,
  options: RemoteOptions & { dryRun?: boolean; prune?: boolean; source?: string },
): Promise<void> {
  const { dryRun, prune } = options;
  const client = await connect(options);
  progress(`reading ${path}…`);
  const { schedules, limits, calendars, source, isSourceStated } = await readScheduleFile(path).finally(() =>
    progress(''),
  );
  if (prune && !isSourceStated && options.source === undefined) {
    throw new Refusal(
      'invalid',
      `--prune needs a stated source, since another file may also be named ${source}. Add "source: ${source}" to the file, or give --source ${shellWord(source)}, if no other file uses that source`,
    );
  }
  const status = await client.status();
  progress(`applying ${amount(schedules.length, 'schedule')}…`);
  const result = await client
    .apply({ schedules, limits, calendars, source: options.source ?? source, prune, dryRun } as never)
    .finally(() => progress(''));
  remarkOnObstacles(schedules, status);
  // Hide credentials, because this output often ends up in CI logs.
  for (const change of Object.values(result.differences).flat()) {
    for (const side of ['before', 'after'] as const)
      change[side] = hideCredentials(change[side], change.field.split('.').at(-1));
  }
  if (options.json) return printJson(result);

  for (const name of result.limits.created)
    print(styled('green', `+ limit ${name}`), styled('dim', limitInWords(limits![name]!)));
  for (const name of result.limits.updated)
    print(styled('yellow', `~ limit ${name}`), styled('dim', limitInWords(limits![name]!)));
  for (const name of result.limits.deleted) print(styled('red', `- limit ${name}`));
  for (const name of result.calendars.created) print(styled('green', `+ calendar ${name}`));
  for (const name of result.calendars.updated) {
    print(styled('yellow', `~ calendar ${name}`));
    for (const { field, before, after } of result.calendars.differences[name]!)
      for (const [sign, items] of Object.entries({ '-': before, '+': after }) as [string, string[]][])
        if (items.length > 0) print(`    ${sign} ${field}: ${items.join(', ')}`);
  }
  for (const name of result.calendars.deleted) print(styled('red', `- calendar ${name}`));
  const listed = new Map(schedules.map((schedule) => [schedule.name, schedule]));
  printDifference(result, listed);
  printRetimed(Object.fromEntries(Object.entries(result.timings).filter(([name]) => !listed.has(name))));
  const counts = (['created', 'updated', 'deleted', 'unchanged'] as const).map(
    (what) => `${amount(result[what].length)} ${what}`,
  );
  print(`${counts.join(', ')}${dryRun ? ' (a dry run: nothing was changed)' : ''}`);
}

function printDifference(
  { created, updated, deleted, differences, timings }: ApplyResult,
  schedules: Map<string, Schedule>,
): void {
  const printTiming = (name: string, isNew: boolean): void =>
    printTimingChange(
      Object.hasOwn(timings, name) ? timings[name] : undefined,
      schedules.get(name)!.timezone,
      isNew,
    );
  for (const name of created) {
    print(styled('green', `+ ${name}`), styled('dim', describeSchedule(schedules.get(name)!)));
    printTiming(name, true);
  }
  for (const name of updated) {
    print(styled('yellow', `~ ${name}`));
    for (const change of differences[name]!) print(`    ${changeInWords(change)}`);
    printTiming(name, false);
  }
  for (const name of deleted) print(styled('red', `- ${name}`));
}
