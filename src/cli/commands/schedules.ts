import type { Client } from '../../api/client.ts';
import { lastFailureOf } from '../../model/health.ts';
import { scheduleOf } from '../../model/occurrence-id.ts';
import { DEFAULT_SOURCE } from '../../model/schedule.ts';
import { listedAt, relative, usualDuration } from '../../model/words.ts';
import type { ScheduleQuery } from '../../scheduler/control/requests.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { obstaclesTo } from '../../scheduler/obstacles.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { connect, gather, type RemoteOptions } from '../connect.ts';
import { printOccurrence, printStretch } from '../output/occurrence.ts';
import { type Cell, print, printJson, printTable, remark, state, styled } from '../output/print.ts';
import { condition, printSchedule } from '../output/schedule.ts';

export async function list(
  search: string | undefined,
  options: RemoteOptions & ScheduleQuery,
): Promise<void> {
  const { tag, health, source, paused, finished, limit } = options;
  const filters = { search, tag, health, source, paused, finished };
  const client = await connect(options);
  const { items, more } = await gather((page) => client.list({ ...filters, ...page }), limit);
  if (options.json) printJson(items);
  else if (items.length > 0) printTable(['NAME', 'STATE', 'LAST', '', 'NEXT', 'WHEN'], items.map(rowOf));
  else
    remark(
      Object.values(filters).some(Boolean)
        ? 'No schedule matches.'
        : 'There are no schedules yet. Register one with "cronce add", or a file with "cronce apply".',
    );
  if (more) remark('There are more; raise --limit.');
}

function rowOf(schedule: ScheduleView): Cell[] {
  const { name, nextAt, lastOccurrence: last } = schedule;
  const ago = (instant: string): string => relative(Date.parse(instant), Date.now());
  return [
    name,
    condition(schedule),
    last ? state(last.outcome) : '-',
    last ? ago(listedAt(last)) : '',
    nextAt ? ago(nextAt) : '-',
    describeSchedule(schedule),
  ];
}

export async function show(target: string, options: RemoteOptions): Promise<void> {
  const client = await connect(options);
  if (target.includes('@')) return showOccurrence(client, target, options);
  const [schedule, status, successes, lastFailure, unfinished] = await Promise.all([
    client.get(target),
    client.status(),
    client.history({ schedule: target, outcome: 'succeeded', limit: 20 }),
    lastFailureOf(target, (query) => client.history(query)),
    client.history({ schedule: target, outcome: ['pending', 'running'], limit: 3 }),
  ]).catch(async (error: unknown) => {
    // Several requests may have failed. If the name is unknown, report that, since it is the most helpful error.
    await client.get(target);
    throw error;
  });
  const failure = lastFailure && (await client.occurrence(lastFailure.id));
  const [usual, obstacles] = [usualDuration(successes.items), obstaclesTo(schedule, status)];
  if (options.json)
    return printJson({ ...schedule, lastFailure: failure ?? null, usualDuration: usual ?? null, obstacles });

  printSchedule(schedule, usual);
  for (const obstacle of obstacles) print(styled('red', 'Problem:'), obstacle);
  const last = schedule.lastOccurrence;
  const skipped = last?.outcome === 'skipped' && !schedule.paused && last.id !== failure?.id ? [last] : [];
  for (const occurrence of [...unfinished.items, ...skipped]) {
    print();
    printOccurrence(occurrence, schedule.timezone, 'Now:');
  }
  if (!failure) return;
  print();
  printOccurrence(
    failure,
    schedule.timezone,
    'Last failure:',
    failure.through ? {} : await client.reruns(failure.id),
  );
}

async function showOccurrence(client: Client, id: string, { json }: RemoteOptions): Promise<void> {
  const occurrence = await client.occurrence(id);
  if (json) return printJson(occurrence);
  // Its schedule may have been deleted.
  const schedule = await client.get(scheduleOf(id)).catch(() => undefined);
  if (!occurrence.through)
    return printOccurrence(occurrence, schedule?.timezone ?? 'UTC', undefined, await client.reruns(id));
  printOccurrence(occurrence, schedule?.timezone ?? 'UTC');
  printStretch(occurrence, await client.stretch(id, { limit: 50 }));
}

export async function remove(names: string[], options: RemoteOptions): Promise<void> {
  const client = await connect(options);
  // A mistyped name stops the command before anything is deleted.
  const schedules = await Promise.all([...new Set(names)].map((name) => client.get(name)));
  for (const { name, source } of schedules) {
    await client.remove(name);
    if (!options.json)
      print(
        `Deleted ${name}. Its history stays.${source === DEFAULT_SOURCE ? '' : ` Applying ${source} again would bring it back.`}`,
      );
  }
  if (options.json) printJson({ deleted: schedules.map(({ name }) => name) });
}
