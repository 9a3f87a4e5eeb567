import { parseDuration } from '../../model/duration.ts';
import { type Cursor, DEFAULT_RETENTION } from '../../model/schedule.ts';
import { LOST_IN_RESET, missedByEdit, tooLate, unrecorded } from '../../model/verdicts.ts';
import { type Move, singleMove } from '../../store/format/move.ts';
import type { ScheduleRow } from '../../store/format/schedule.ts';
import { type Entry, isLive, type Snapshot } from '../../store/schedules/load.ts';
import type { Overdue } from '../../store/schedules/put.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { timingOf } from '../../timing/timing.ts';
import { alreadyRanOn } from '../already-ran.ts';

/**
 * The instant that a definition states, if it is already past: a one-off's `at`, or an interval's `startAt`. A
 * `startAt` counts only while its window is open, as for a subscription that begins now. After that it only anchors the
 * interval.
 */
function pastNamedInstant(before: Entry, row: ScheduleRow, now: number): Cursor | undefined {
  const { at, every, startAt, startWithin } = row.definition;
  if (at === undefined && !(every && startAt)) return undefined;
  const timing = timingOf(row.definition);
  const first = timing({ at: -1 });
  if (!first || first.at > now) return undefined;
  if (at !== undefined) return alreadyRanOn(row, first.at) ? undefined : first;
  // A program may set `startAt` to now at each boot. Without a period to stop it, the schedule would fire each time.
  if (isLive(before) && !row.retimed?.period) return undefined;
  const closesAt = Math.min(first.at + parseDuration(startWithin), timing(first)?.at ?? Infinity);
  const isOpen = now < closesAt + jitterOf(row.definition) && first.at > (before.state?.highest ?? 0);
  return isOpen ? first : undefined;
}

/** Fires the instant from `pastNamedInstant` if its window is open. Otherwise records it as not run. */
export function lateStart(
  before: Entry,
  row: ScheduleRow,
  overdue: Overdue[],
  moment: Omit<Snapshot, 'entries'>,
): { cursor?: Cursor; move?: Move } {
  const [{ state }, { definition }] = [before, row];
  const { now, resetThrough, createdAt, floor } = moment;
  const { startWithin, retention } = definition;
  const cursor = pastNamedInstant(before, row, now);
  if (!cursor) return {};
  const instant = cursor.at;
  // If cronce's records do not reach back to the instant, the occurrence may already have run.
  if (instant <= (state?.highest ?? floor)) {
    const expired = instant < now - parseDuration(retention?.age ?? DEFAULT_RETENTION.age);
    return { move: singleMove(instant, unrecorded(expired ? 'expired' : 'no_record')) };
  }
  if (instant < createdAt) return { move: singleMove(instant, unrecorded('no_record')) };
  const dueAt = instant + jitterOf(definition);
  if (dueAt <= resetThrough) return { move: singleMove(instant, LOST_IN_RESET) };
  // This edit records a later instant of the old timing, and a cursor never goes back.
  if (overdue.some(({ move }) => move.from <= now && instant <= move.through))
    return { move: singleMove(instant, missedByEdit()) };
  if (now < dueAt + parseDuration(startWithin)) return { cursor };
  return { move: singleMove(instant, tooLate('it was already past when the schedule was registered')) };
}
