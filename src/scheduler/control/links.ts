import { suggest } from '../../model/check.ts';
import { cycleInWords, findCycle } from '../../model/cycle.ts';
import { MOST_LIMITS } from '../../model/limit.ts';
import { type FieldError, Refusal, refuseFields } from '../../model/refusal.ts';
import { listOf } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import type { ScheduleRow } from '../../store/format/schedule.ts';
import { countTerms, namesWithTerm } from '../../store/schedules/catalog.ts';
import { isLive, loadSchedules } from '../../store/schedules/load.ts';
import type { LimitChange, Links, Put } from '../../store/schedules/put.ts';
import type { Store } from '../../store/store.ts';
import { readLimits } from '../../store/waiting/limits.ts';
import type { CalendarBook } from './calendar-book.ts';

type Field = 'limit' | 'after' | 'calendar';

export interface Changes {
  puts: Put[];
  limits: LimitChange[];
  calendars?: CalendarBook;
  /** Where a schedule's field is in the request, for a message. */
  pathOf: (name: string, field: string) => string;
}

const named = (row: ScheduleRow | undefined, field: Field): string[] =>
  row && !row.deletedAt ? listOf(row.definition[field]) : [];

/**
 * Refuses changes that name something missing, delete something in use, or make a cycle. Returns the facts that the
 * check relied on, which the write checks again.
 */
export async function checkLinks(store: Store, changes: Changes, afterEdits: number): Promise<Links> {
  const { puts, limits, calendars } = changes;
  const changedCalendars = calendars?.changes ?? [];
  const edited = puts.filter(({ change }) => change.definition);
  const namedLimits = await checkLimits(store, edited, changes);
  const namedSchedules = await checkDependencies(store, edited, changes);
  const termCounts = await checkDeletions(store, puts, [
    ...limits.flatMap(({ name, line }) => (line ? [] : { field: 'limit' as const, name })),
    ...changedCalendars.flatMap(({ name, row }) => (row ? [] : { field: 'calendar' as const, name })),
    ...puts.flatMap(({ row, before }) =>
      row.deletedAt ? { field: 'after' as const, name: before.name } : [],
    ),
  ]);
  // Nothing names a new schedule yet, so only an edit can close a cycle with another change.
  const mayCloseCycle = edited.some(({ before, row }) => isLive(before) && named(row, 'after').length > 0);
  return {
    changedLimits: limits,
    changedCalendars,
    calendarStamp: calendars?.stamp,
    namedLimits,
    namedSchedules,
    termCounts,
    afterEdits: mayCloseCycle ? afterEdits : undefined,
  };
}

/** Returns the named limits that these changes do not themselves define. */
async function checkLimits(store: Store, edited: Put[], { limits, pathOf }: Changes): Promise<string[]> {
  const changed = new Map(limits.map(({ name, line }) => [name, line]));
  const others = [...new Set(edited.flatMap(({ row }) => named(row, 'limit')))].filter(
    (name) => !changed.has(name),
  );
  const added = limits.filter(({ was }) => !was).length;
  const stored = await readLimits(store, added > 0 ? undefined : others);
  if (added > 0 && stored.size + added - limits.filter(({ line }) => !line).length > MOST_LIMITS)
    throw new Refusal('too_large', `there may be at most ${amount(MOST_LIMITS, 'limit')}`);

  const exists = (name: string): boolean =>
    changed.has(name) ? changed.get(name) !== undefined : stored.has(name);
  const unknown = edited.flatMap(({ before, row }) =>
    named(row, 'limit').flatMap((name) => (exists(name) ? [] : { name, by: before.name })),
  );
  if (unknown.length === 0) return others;
  const known = [
    ...new Set([
      ...(await readLimits(store)).keys(),
      ...limits.flatMap(({ name, line }) => (line ? name : [])),
    ]),
  ];
  const advice = (name: string): string =>
    known.length > 0 ? suggest(name, known.slice(0, 50)) : 'define it under "limits" first';
  throw refuseFields(
    unknown.slice(0, 100).map(({ name, by }) => ({
      field: pathOf(by, 'limit'),
      message: `there is no limit named "${name}"; ${advice(name)}`,
    })),
  );
}

/** Returns the named schedules that these changes do not themselves define. */
async function checkDependencies(store: Store, edited: Put[], { puts, pathOf }: Changes): Promise<string[]> {
  const dependents = edited.filter(({ row }) => named(row, 'after').length > 0);
  if (dependents.length === 0) return [];
  const rows = new Map<string, ScheduleRow | undefined>(
    puts.map(({ before, row }) => [before.name, row.deletedAt ? undefined : row]),
  );
  const loaded: string[] = [];
  for (let next = dependents.map(({ row }) => row as ScheduleRow | undefined); next.length > 0;) {
    const names = [...new Set(next.flatMap((row) => named(row, 'after')))].filter((name) => !rows.has(name));
    const { entries } = await loadSchedules(store, names);
    for (const entry of entries) rows.set(entry.name, isLive(entry) ? entry.row : undefined);
    for (const name of names) if (rows.get(name)) loaded.push(name);
    next = names.map((name) => rows.get(name));
  }

  const errors: FieldError[] = dependents.flatMap(({ before, row }) =>
    named(row, 'after').flatMap((name) =>
      rows.get(name)
        ? []
        : { field: pathOf(before.name, 'after'), message: `there is no schedule named "${name}"` },
    ),
  );
  if (errors.length > 0) throw refuseFields(errors);
  const cycle = findCycle(
    dependents.map(({ before }) => before.name),
    (name) => named(rows.get(name), 'after'),
  );
  if (!cycle) return loaded;
  const first = cycle.find((name) => dependents.some(({ before }) => before.name === name))!;
  throw refuseFields([
    {
      field: pathOf(first, 'after'),
      message: cycleInWords(cycle),
    },
  ]);
}

/**
 * Refuses to delete anything that a schedule would still name after these changes. Returns, by term, how many schedules
 * name each deleted thing now.
 */
async function checkDeletions(
  store: Store,
  puts: Put[],
  deleted: { field: Field; name: string }[],
): Promise<Record<string, number>> {
  const terms = deleted.map(({ field, name }) => `${field}:${name}`);
  const counts = await countTerms(store, terms);
  const rows = new Map(deleted.length > 0 ? puts.map(({ before, row }) => [before.name, row]) : []);
  for (const [index, { field, name }] of deleted.entries()) {
    if (counts[index] === 0) continue;
    const users = (await namesWithTerm(store, terms[index]!)).filter(
      (user) => !rows.has(user) || named(rows.get(user), field).includes(name),
    );
    if (users.length === 0) continue;
    const who = `"${users[0]}"${users.length > 1 ? ` and ${amount(users.length - 1)} more` : ''}`;
    throw new Refusal(
      'conflict',
      `the ${field === 'after' ? 'schedule' : field} "${name}" cannot be deleted, because it is in the ${field} field of ${who}`,
    );
  }
  return Object.fromEntries(terms.map((term, index) => [term, counts[index]!]));
}
