import { instantOf, isOccurrenceId, scheduledId, scheduleOf } from '../../model/occurrence-id.ts';
import { isFinished, mayHaveRun } from '../../model/occurrence.ts';
import { inField, Refusal, refuseFields } from '../../model/refusal.ts';
import type { Definition } from '../../model/schedule.ts';
import type { StoredSchedule } from '../../store/format/schedule.ts';
import { readHistory } from '../../store/history/history.ts';
import { findRecord, readReruns, type Rerun } from '../../store/history/records.ts';
import type { Store } from '../../store/store.ts';
import { formatIn, isDateOnly, parseInstant } from '../../timing/instant.ts';
import { stretchOf } from '../../timing/stretch.ts';
import { nextInstants, timingOf } from '../../timing/timing.ts';
import { timingOfRow } from '../already-ran.ts';
import type { Original } from './advice.ts';
import { othersAcrossEdit } from './periods.ts';
import { ALL_TIME, Stretches } from './stretches.ts';

/**
 * Finds the occurrence that a rerun stands in for. `reference` is an id, an instant or a date. If it names a rerun, the
 * result is that rerun's own original. `knownInstant` then gives the original's instant, in case its record is trimmed.
 */
export async function findOriginal(
  store: Store,
  { row, state }: StoredSchedule,
  reference: string,
  knownInstant?: number,
): Promise<Original> {
  const text = reference.trim();
  const id =
    !text.includes('@') && isDateOnly(text)
      ? await idOnDate(store, row.definition, text)
      : inField('for', () => idFor(row.definition, text));
  const record = await findRecord(store, id);
  if (record?.origin.for)
    return findOriginal(store, { row, state }, record.origin.for, record.origin.scheduledFor);

  const scheduledFor = instantOf(id) ?? record?.at ?? knownInstant;
  if (scheduledFor === undefined) throw refuseFor(`there is no occurrence with the id "${id}"`);
  if (!record && (scheduledFor > store.clock.now() || scheduledFor >= (state.cursor?.at ?? Infinity))) {
    const { timezone } = row.definition;
    throw refuseFor(
      `${formatIn(timezone, scheduledFor)} in the schedule's zone, ${timezone}, is not past and recorded yet; the schedule may still fire it`,
    );
  }
  const span = { from: scheduledFor, through: scheduledFor };
  const [[reruns = []], others, [item]] = await Promise.all([
    readReruns(store, [id]),
    othersAcrossEdit(store, { row, state }),
    record?.occurrence.through
      ? new Stretches(store, row).items(record.occurrence, span, 1)
      : [record?.occurrence],
  ]);
  // A time between two of a stretch's instants is no occurrence, so nothing is known of it.
  return {
    id,
    scheduledFor,
    record: item && record?.occurrence,
    resolution: item?.resolution,
    reruns,
    others,
  };
}

/**
 * The ids that a run with no `for` may be meant for: the last unresolved occurrence, and the latest occurrence unless
 * it succeeded.
 */
export async function likelyOriginals(store: Store, schedule: StoredSchedule): Promise<string[]> {
  const { name } = schedule.row.definition;
  const [lastUnresolved] = (await readHistory(store, { schedule: name, unresolved: true, limit: 1 })).items;
  const instants = [
    lastUnresolved && (await new Stretches(store, schedule.row).lastOutstanding(lastUnresolved, ALL_TIME)),
    await latestIfNotDone(store, schedule),
  ];
  const ids = [...new Set(instants)].flatMap((instant) => (instant ? scheduledId(name, instant) : []));
  const reruns = await readReruns(store, ids);
  // Leave out an occurrence that already needs force from every step. Listing another run for it would add nothing.
  const isInDoubt = ({ record }: Rerun): boolean =>
    !record || (!record.for && isFinished(record.outcome) && mayHaveRun(record));
  return ids.filter((_, index) => !reruns[index]!.some(isInDoubt));
}

async function latestIfNotDone(store: Store, { row, state }: StoredSchedule): Promise<number | undefined> {
  const now = store.clock.now();
  if (state.cursor && state.cursor.at <= now) return stretchOf(timingOfRow(row), state.cursor, now).through;
  const record =
    state.highest > 0 ? await findRecord(store, scheduledId(row.definition.name, state.highest)) : undefined;
  return record && record.occurrence.outcome !== 'succeeded' ? state.highest : undefined;
}

function idFor(definition: Definition, reference: string): string {
  const { name, timezone } = definition;
  if (reference.includes('@')) {
    if (scheduleOf(reference) !== name || !isOccurrenceId(reference))
      throw new Refusal('invalid', `"${reference}" is not an occurrence of "${name}"`);
    const instant = instantOf(reference);
    return instant === undefined ? reference : scheduledId(name, instant);
  }
  return scheduledId(name, parseInstant(reference, timezone));
}

/** The id of the only instant on a date. If it has no record, an earlier timing's record for that date is preferred. */
async function idOnDate(store: Store, definition: Definition, date: string): Promise<string> {
  const { name, timezone } = definition;
  const since = inField('for', () => parseInstant(date, timezone));
  const until = inField('for', () => parseInstant(date, timezone, 'end'));
  const ids = nextInstants(timingOf({ ...definition, enabled: true }), since - 1, 2)
    .filter((instant) => instant <= until)
    .map((instant) => scheduledId(name, instant));
  if (ids.length > 1)
    throw refuseFor(`"${name}" calls for several occurrences on ${date}; give an instant or an id`);
  const [id] = ids;
  if (id && (await findRecord(store, id))) return id;

  const { items } = await readHistory(store, { schedule: name, trigger: 'schedule', since, until, limit: 3 });
  if (items.length === 1 && items[0]!.count === 1) return items[0]!.id;
  if (items.length > 0)
    throw refuseFor(
      `"${name}" was retimed, and has several occurrences on or up to ${date}, such as ${items.map((item) => item.id).join(', ')}; give an instant or an id`,
    );
  if (id) return id;
  throw refuseFor(`"${name}" calls for no occurrence on ${date}; give an instant or an id`);
}

function refuseFor(message: string): Refusal {
  return refuseFields([{ field: 'for', message }]);
}
