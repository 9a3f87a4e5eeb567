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

/** A cancelled instant, and the new timing's instant for the same work, if it has one. */
interface Replacement {
  from: number;
  to: number | undefined;
}

/** Points what an edit cancels to its replacement. The row remembers a replacement that has yet to fall due. */
export function replaceCancelled(
  cancelled: Overdue[],
  edit: Edit,
): Pick<Retiming, 'overdue' | 'redirect'> & Pick<ScheduleRow, 'moved'> {
  const { old, row, instants, now } = edit;
  const { name } = row.definition;
  /** `from` has the record, and `work` is the old timing's instant for the same work. */
  const replacementOf = (from: number, work: number): Replacement => ({
    from,
    to: instants.find((instant) => instant !== from && isSameWork(old, work, row, instant)),
  });
  const verdictOn = ({ to }: Replacement): Verdict =>
    to === undefined
      ? changed(row.deletedAt ? 'deleted' : 'edited')
      : movedByEdit(scheduledId(name, to), toIso(to));

  // This edit may take away the replacement that an earlier edit made, before that has a record of its own.
  const earlier = old.moved && old.moved.to > now ? replacementOf(old.moved.from, old.moved.to) : undefined;
  const fresh = cancelled.map(({ move: { from, through, verdict }, staysAs }) =>
    verdict?.outcome === 'cancelled' && from === through && !staysAs ? replacementOf(from, from) : undefined,
  );
  return {
    redirect: earlier && { id: scheduledId(name, earlier.from), verdict: verdictOn(earlier) },
    overdue: cancelled.map((each, index) =>
      fresh[index] ? { ...each, move: { ...each.move, verdict: verdictOn(fresh[index]) } } : each,
    ),
    moved: [earlier, ...fresh].find((each): each is ScheduleRow['moved'] => (each?.to ?? 0) > now),
  };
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
