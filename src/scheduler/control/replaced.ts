import { toIso } from '../../model/iso.ts';
import { scheduledId } from '../../model/occurrence-id.ts';
import { movedByEdit } from '../../model/verdicts.ts';
import type { ScheduleRow } from '../../store/format/schedule.ts';
import type { Overdue } from '../../store/schedules/put.ts';
import { dutyOf } from '../../timing/calendars/duties.ts';
import { periodDate, periodStart } from '../../timing/period.ts';

/**
 * An edit cancels an occurrence that is due but has not started. If the new timing has an instant for the same work,
 * the record points to that instant and is not left unresolved. Otherwise a catch-up would do the work twice.
 * `instants` are the new timing's instants that will fire next, or that the edit records as missed.
 */
export function withReplacement(
  overdue: Overdue,
  old: ScheduleRow,
  row: ScheduleRow,
  instants: number[],
): Overdue {
  const { from, through, verdict } = overdue.move;
  if (verdict?.outcome !== 'cancelled' || from !== through) return overdue;
  const to = instants.find((instant) => instant !== from && isSameWork(old, from, row, instant));
  if (to === undefined) return overdue;
  const moved = movedByEdit(scheduledId(row.definition.name, to), toIso(to));
  return { ...overdue, move: { ...overdue.move, verdict: moved } };
}

function isSameWork(
  { definition: old }: ScheduleRow,
  from: number,
  { definition, done, retimed }: ScheduleRow,
  to: number,
): boolean {
  if (old.at !== undefined) return definition.at !== undefined;
  const period = retimed?.period;
  if (
    period &&
    periodStart(periodDate(old, from), period) === periodStart(periodDate(definition, to), period)
  )
    return true;
  const [was, is] = [dutyOf(old, from), dutyOf(definition, to)];
  return done !== undefined && was.time === is.time && was.keys.some((key) => is.keys.includes(key));
}
