import { z } from 'zod';
import type { CalendarView } from '../../model/calendar.ts';
import { portionsOf } from '../../model/portions.ts';
import { type CalendarRules, knowsCalendar, learnCalendar } from '../../timing/calendars/calendar.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

const PORTION = 20;

export const readCalendarsScript = new Script({
  module: 'calendars.read-calendars',
  access: 'read',
  input: z.object({ names: z.array(z.string()).optional() }),
  output: returns<[stamp: string, found: [name: string, json: string, schedules: number][]]>(),
});

/** What is stored of a calendar, beside its name. */
export type CalendarRow = Omit<CalendarView, 'name' | 'schedules'>;

/**
 * The calendars in `names` that exist, or all calendars, sorted by name. Also makes their versions known to timings.
 */
export async function readCalendars(
  store: Store,
  names?: string[],
): Promise<{ stamp: string; views: Map<string, CalendarView> }> {
  const [stamp, found] = await store.run(readCalendarsScript, { names });
  await learnVersions(store, stamp);
  const views = found
    .toSorted(([one], [other]) => (one < other ? -1 : 1))
    .map(([name, json, schedules]): [string, CalendarView] => [
      name,
      { name, ...(JSON.parse(json) as CalendarRow), schedules },
    ]);
  return { stamp, views: new Map(views) };
}

export const readRulesScript = new Script({
  module: 'calendars.read-rules',
  access: 'read',
  input: z.object({ versions: z.array(z.string()).optional() }),
  output: returns<(string | null)[]>(),
});

const learnedAt = new WeakMap<Store, string>();

/** Makes every version in the store known to this process. It reads nothing unless the `stamp` is new. */
export async function learnVersions(store: Store, stamp: string): Promise<void> {
  if (stamp === (learnedAt.get(store) ?? '')) return;
  const unknown = ((await store.run(readRulesScript, {})) as string[]).filter(
    (version) => !knowsCalendar(version),
  );
  for (const versions of portionsOf(unknown, PORTION))
    for (const json of await store.run(readRulesScript, { versions })) learnIfReadable(json);
  learnedAt.set(store, stamp);
}

/** Ignores a corrupt version, so that only its own schedules stop. Those schedules report the problem. */
function learnIfReadable(json: string | null): void {
  try {
    learnCalendar(JSON.parse(json!) as CalendarRules);
  } catch {
    // The version stays unknown.
  }
}

export const staleCalendarsScript = new Script({
  module: 'calendars.stale-calendars',
  access: 'upkeep',
  input: z.object({ age: z.int(), done: z.array(z.string()).optional(), stamp: z.string().optional() }),
  output: returns<string[]>(),
});
