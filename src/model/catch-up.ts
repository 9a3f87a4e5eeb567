import { amount } from './words.ts';

/** A manual run that a catch-up makes when its turn comes. */
export interface PlannedRun {
  /** The id that its record will have. Absent in a dry run. */
  id?: string;
  schedule: string;
  for: string;
  scheduledFor: string;
  fromStep?: string;
}

/** An occurrence, or part of a stretch, that a catch-up does not run. */
export interface LeftOut {
  id: string;
  schedule: string;
  scheduledFor: string;
  /** Null if there are too many to count. */
  count: number | null;
  reason: string;
}

export interface CatchUpPlan {
  /** Absent in a dry run, and if there is nothing to run. */
  id?: string;
  runs: PlannedRun[];
  left: LeftOut[];
}

/** Which occurrences a catch-up was asked for. */
export interface CatchUpScope {
  schedule?: string;
  tag?: string;
  since?: string;
  until?: string;
  paused?: boolean;
}

/** How far a catch-up has got. */
export interface CatchUp extends CatchUpScope {
  id: string;
  by: string;
  startedAt: string;
  finishedAt?: string;
  stoppedBy?: string;
  /** Redis was reset, which ends a catch-up. */
  reset?: true;
  /** How many runs the catch-up planned. Once it has finished, the next four counts add up to this. */
  total: number;
  succeeded: number;
  failed: number;
  /** Runs that were not needed, because somebody else resolved their occurrences first. */
  needless: number;
  /** Runs that were given up after a failure, an edit, a pause, a run by hand, a reset or a stop. */
  dropped: number;
  /** The ids of the first runs that failed. */
  failures: string[];
}

export function progressInWords(catchUp: CatchUp): string {
  const { total, succeeded, failed, needless, dropped, finishedAt, stoppedBy, reset } = catchUp;
  const counts = Object.entries({ failed, 'no longer needed': needless, 'not run': dropped });
  const stage = stoppedBy
    ? `Stopped by ${stoppedBy}`
    : reset
      ? 'Ended by a reset of Redis'
      : finishedAt
        ? 'Finished'
        : 'Running';
  return [
    `${stage}: ${amount(succeeded)} of ${amount(total)} succeeded`,
    ...counts.flatMap(([word, count]) => (count > 0 ? `${amount(count)} ${word}` : [])),
  ].join(', ');
}

export function scopeInWords(
  { schedule, tag, since }: CatchUpScope,
  when: (instant: string) => string = String,
): string {
  const which = [schedule, tag && `#${tag}`].filter(Boolean).join(' ') || 'all schedules';
  return since ? `${which} since ${when(since)}` : which;
}
