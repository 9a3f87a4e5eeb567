import { SECOND } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';
import type { Cursor, TimingChange } from '../../model/schedule.ts';
import { changed, LOST_IN_RESET, tooLate } from '../../model/verdicts.ts';
import type { StoredRecord } from '../../store/format/record.ts';
import type { ScheduleRow } from '../../store/format/schedule.ts';
import type { Entry, Snapshot } from '../../store/schedules/load.ts';
import type { Overdue, Retiming } from '../../store/schedules/put.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { stretchOf } from '../../timing/stretch.ts';
import { instantsAfter, timingOf } from '../../timing/timing.ts';
import { firstToRun, timingOfRow } from '../already-ran.ts';
import { decide, type Moment } from '../decide.ts';
import { doneBy, droppedDuties } from './moved.ts';
import { lateStart } from './late-start.ts';
import { droppedPeriods, earlierPeriodsOf, retimedFrom } from './periods.ts';
import { replaceCancelled } from './replaced.ts';

/** How long after its snapshot a change may still be written. */
export const REACH = 10 * SECOND;

export type EditMoment = Moment & Omit<Snapshot, 'entries'>;

interface Result {
  row: ScheduleRow;
  retiming: Retiming;
  timing?: TimingChange;
}

/**
 * Moves a schedule to the timing in `next`, or to no timing if `next` is deleted. Everything that was due gets a
 * record, and no period is repeated or dropped. `recent` has the schedule's latest records, if it has a period.
 */
export function retime(before: Entry, next: ScheduleRow, recent: StoredRecord[], moment: EditMoment): Result {
  const { now } = moment;
  const overdue = overdueOf(before, next, moment);
  const old = before.row && before.state && { row: before.row, state: before.state };
  const retimed =
    old && retimedFrom(old, next.definition, { recent, now, overdue: overdue.map(({ move }) => move) });
  const done = old && doneBy(old, next.definition, now);
  const row = { ...next, retimed, done, earlierPeriods: before.row && earlierPeriodsOf(before.row) };
  // The write is refused if the schedule has had another record or run since its history was read.
  const seen = (retimed ?? done ?? before.row?.moved) && {
    highest: before.state!.highest,
    runs: before.state!.runs,
  };
  const withCancelled = (instants: number[], rest: Pick<Retiming, 'passed' | 'candidates'>): Result => {
    const { moved, ...replaced } = old
      ? replaceCancelled(overdue, { old: old.row, row, instants, now })
      : { overdue };
    return { row: { ...row, moved }, retiming: { ...replaced, ...rest, seen } };
  };
  if (row.deletedAt) return withCancelled([], { passed: [], candidates: [] });

  const staying = overdue.find(({ move, staysAs }) => staysAs && move.from <= now)?.staysAs;
  const oldNext = nextOfOld(before, overdue);
  const late = staying ? {} : lateStart(before, row, overdue, moment);
  const periods = old && oldNext && !staying ? droppedPeriods(old.row, row, { recent, oldNext }, moment) : [];
  const duties = old && oldNext && !staying ? droppedDuties(old.row, row, oldNext, moment) : [];
  const dropped = [...periods, ...duties.filter(({ from }) => !periods.some((move) => move.from === from))];
  const passed = late.move ? [late.move] : dropped.filter(({ from }) => from !== late.cursor?.at);
  const candidates = late.cursor ? [late.cursor] : candidatesOf(before, row, moment);

  const { after, skipped } = firstToRun(row, staying ?? candidates[0]);
  const missed = passed.filter(({ verdict }) => verdict?.outcome === 'missed').map(({ from }) => toIso(from));
  const was = before.state?.cursor && before.row && firstToRun(before.row, before.state.cursor).after;
  const instants = [...missed, ...(after ? [after] : [])].map(Date.parse);
  return {
    ...withCancelled(instants, { passed, candidates }),
    timing: { before: was ?? null, after, skipped, missed },
  };
}

/** What becomes of each instant of the old timing that is due, or that may be by the time the change is written. */
function overdueOf({ row, state }: Entry, next: ScheduleRow, moment: Moment): Overdue[] {
  const { now, resetThrough } = moment;
  let cursor = state?.cursor;
  if (cursor && !row) {
    const verdict =
      cursor.at <= resetThrough ? LOST_IN_RESET : tooLate('its stored definition could not be read');
    const through = Math.max(cursor.at, now);
    const move = {
      from: cursor.at,
      through,
      count: through > cursor.at ? null : 1,
      next: undefined,
      verdict,
    };
    return [{ move, dueAt: cursor.at }];
  }
  const overdue: Overdue[] = [];
  while (row && cursor && cursor.at <= now + REACH) {
    let { move, dueAt } = decide(row, cursor, moment);
    const staysAs = move.verdict ? undefined : stillCalledFor(next, cursor.at, now);
    if (!move.verdict)
      move = {
        ...stretchOf(timingOfRow(row), cursor, now),
        verdict: changed(next.deletedAt ? 'deleted' : 'edited'),
      };
    overdue.push({ move, dueAt, staysAs });
    cursor = move.next;
  }
  return overdue;
}

/** The new timing's cursor at an instant, if the timing calls for that instant and its next instant is not due yet. */
function stillCalledFor(row: ScheduleRow, instant: number, now: number): Cursor | undefined {
  const timing = timingOfRow(row);
  const cursor = row.deletedAt ? undefined : timing({ at: instant - 1 });
  if (cursor?.at !== instant) return undefined;
  return (timing(cursor)?.at ?? Infinity) + jitterOf(row.definition) > now ? cursor : undefined;
}

/** The first instant that the old timing would still have started. */
function nextOfOld({ row, state }: Entry, overdue: Overdue[]): number | undefined {
  if (!row || !state) return undefined;
  if (row.deletedAt) return timingOf(row.definition)({ at: Math.max(row.deletedAt, state.highest) })?.at;
  const cancelled = overdue.find(({ move }) => move.verdict?.outcome === 'cancelled');
  return cancelled?.move.from ?? (overdue.length > 0 ? overdue.at(-1)!.move.next : state.cursor)?.at;
}

function candidatesOf(
  { state }: Entry,
  row: ScheduleRow,
  { now, floor, resetThrough }: EditMoment,
): Cursor[] {
  // A staged change is written some time after its date. A new schedule's instants in that gap must still get records.
  const since = state ? now : Math.min(Math.max(row.updatedAt, resetThrough), now);
  const candidates: Cursor[] = [];
  for (const cursor of instantsAfter(timingOfRow(row), { at: Math.max(since, state?.highest ?? floor) })) {
    candidates.push(cursor);
    if (cursor.at > since + REACH) break;
  }
  return candidates;
}
