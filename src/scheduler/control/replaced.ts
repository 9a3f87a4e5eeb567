import { toIso } from '../../model/iso.ts';
import { scheduledId } from '../../model/occurrence-id.ts';
import type { Verdict } from '../../model/occurrence.ts';
import { changed, movedByEdit } from '../../model/verdicts.ts';
import type { ScheduleRow } from '../../store/format/schedule.ts';
import type { Overdue, Retiming } from '../../store/schedules/put.ts';
import { dutyOf } from '../../timing/calendars/duties.ts';
import { periodDate, periodStart } from '../../timing/period.ts';

// An edit cancels an occurrence that is due but has not started. If the new timing has an instant for the same work,
// the record points to that instant and is not left unresolved. Otherwise a catch-up would do the work twice.

interface Edit {
  old: ScheduleRow;
  row: ScheduleRow;
  /** The new timing's instants that will fire next, or that the edit records as missed. */
  instants: number[];
  now: number;
}

/** Points what an edit cancels to its replacement. The row remembers a replacement that has yet to fall due. */
export function replaceCancelled(
  cancelled: Overdue[],
  edit: Edit,
): Pick<Retiming, 'overdue' | 'redirect'> & Pick<ScheduleRow, 'moved'> {
  const { old, row, instants, now } = edit;
  const { name } = row.definition;
  let moved: ScheduleRow['moved'];
  /** `from` has the record, and `work` is the old timing's instant for the same work. */
  const verdictOn = (from: number, work: number): Verdict => {
    const to = instants.find((instant) => instant !== from && isSameWork(old, work, row, instant));
    if (to === undefined) return changed(row.deletedAt ? 'deleted' : 'edited');
    if (to > now) moved ??= { from, to };
    return movedByEdit(scheduledId(name, to), toIso(to));
  };

  // This edit may take away the replacement that an earlier edit made, before that has a record of its own.
  const earlier = old.moved && old.moved.to > now ? old.moved : undefined;
  const redirect = earlier && {
    id: scheduledId(name, earlier.from),
    verdict: verdictOn(earlier.from, earlier.to),
  };
  const overdue = cancelled.map((each) => {
    const { from, through, verdict } = each.move;
    if (verdict?.outcome !== 'cancelled' || from !== through || each.staysAs) return each;
    return { ...each, move: { ...each.move, verdict: verdictOn(from, from) } };
  });
  return { overdue, redirect, moved };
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
