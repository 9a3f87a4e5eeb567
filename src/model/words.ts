import { DAY, HOUR, MINUTE, SECOND } from './duration.ts';
import type { Failure } from './failure.ts';
import { needsResolving } from './health.ts';
import type { Limit } from './limit.ts';
import {
  MOST_COUNTED,
  type Occurrence,
  type RerunAdvice,
  type Resolution,
  type StepRecord,
} from './occurrence.ts';
import type { TimingChange } from './schedule.ts';
import { type Waiting, waitsFor } from './waiting.ts';

// The sentences that the CLI, the pages and the alerts all use.

export const OUTLOOK: Record<Failure['class'], string> = {
  transient: 'The cause is probably temporary, so the next occurrence will probably do better.',
  permanent: 'The cause will not go away by itself, so the next occurrence will probably fail too.',
  unknown: 'It is not known whether the next occurrence will do better.',
};

export const SAFETY: Record<Failure['effect'], string> = {
  none: 'It had no effect, so it is safe to run by hand.',
  possible: 'It may have taken effect. Check before running it by hand, or the work could be done twice.',
};

export function whatHappened(occurrence: Occurrence): string {
  const { outcome, failure, count, waiting, reportBy, cancelledBy } = occurrence;
  if (cancelledBy) return `It is still running, and ${cancelledBy} has asked to stop it.`;
  if (waiting) return waitingInWords(waiting);
  if (outcome === 'pending') return 'It is waiting to start.';
  if (reportBy) return `It is running, and its receiver has until ${reportBy} to report how it ends.`;
  if (outcome === 'running') return 'It is running.';
  if (!failure) return `It succeeded in ${roughly(durationOf(occurrence)!)}.`;
  const subject = count === 1 ? 'It was' : `${occurrences(count).replace('over', 'Over')} were`;
  return `${outcome === 'failed' ? 'It' : subject} ${outcome}: ${failure.reason}.`;
}

export function resolutionInWords(resolution: Resolution): string {
  if (resolution.type === 'run') return `the run ${resolution.id} succeeded`;
  if (resolution.type === 'later_success') return 'a later occurrence succeeded';
  return `${resolution.by} acknowledged it${resolution.note ? ` (${resolution.note})` : ''}`;
}

/** Says whether somebody still has to deal with a record. Undefined if the record never needed attention. */
export function standingOf(record: Occurrence): string | undefined {
  const { unresolved, count, resolution } = record;
  if (resolution) return `resolved: ${resolutionInWords(resolution)}`;
  if (unresolved === undefined || !needsResolving(record)) return undefined;
  if (unresolved === 0) return 'resolved';
  if (record.rerunInDoubt) return 'unresolved, and a run by hand since may have taken effect';
  return count === 1 || unresolved === count
    ? 'unresolved'
    : `${amount(unresolved!)} of ${amount(count!)} unresolved`;
}

export function waitingInWords(waiting: Waiting, when: (instant: string) => string = String): string {
  return `It is waiting for ${waitsFor(waiting)}, until ${when(waiting.until)}.`;
}

export function limitInWords({ concurrent, rate }: Limit): string {
  return [concurrent && `${amount(concurrent)} at once`, rate].filter(Boolean).join(' and ');
}

/** Says in a sentence whether a run by hand is safe. */
export function adviceInWords({ fromStep, risk }: RerunAdvice): string {
  if (risk) return `The work could be done twice: ${risk}.`;
  if (!fromStep) return SAFETY.none;
  return `The steps before "${fromStep}" are done and it had no effect, so it is safe to go on from there by hand.`;
}

/** Says whether a run by hand is safe. Uses the server's advice, unless the effect already gives that warning. */
export function safetyOf({ effect }: Failure, advice: RerunAdvice | undefined): string {
  return !advice || (advice.risk && effect === 'possible') ? SAFETY[effect] : adviceInWords(advice);
}

/** A sentence for each thing that a new timing does. `when` writes an instant. */
export function timingInWords(
  { before, after, skipped, missed }: TimingChange,
  when: (instant: string) => string,
): string[] {
  const next = (instant: string | null): string => (instant ? when(instant) : 'none');
  return [
    before === after
      ? `The next occurrence stays ${next(after)}.`
      : `The next occurrence was ${next(before)}, and is now ${next(after)}.`,
    ...skipped.map((instant) => `${when(instant)} will be skipped, because its period has already run.`),
    ...missed.map(
      (instant) =>
        `${when(instant)} is in the past, so it is recorded as missed. Run it by hand if it is needed.`,
    ),
  ];
}

/** How long a run took, in milliseconds. Undefined for a lost run, whose `finishedAt` is only when it was given up. */
export function durationOf({ outcome, startedAt, finishedAt }: Omit<StepRecord, 'name'>): number | undefined {
  return startedAt && finishedAt && outcome !== 'lost'
    ? Date.parse(finishedAt) - Date.parse(startedAt)
    : undefined;
}

/** How late an occurrence started, counted from when it was due or asked for. This includes the schedule's jitter. */
export function latenessOf({ startedAt, requestedAt, scheduledFor }: Occurrence): number | undefined {
  return startedAt ? Date.parse(startedAt) - Date.parse(requestedAt ?? scheduledFor) : undefined;
}

/** The median duration of the occurrences that succeeded. */
export function usualDuration(recent: Occurrence[]): number | undefined {
  const durations = recent
    .filter(({ outcome }) => outcome === 'succeeded')
    .map((occurrence) => durationOf(occurrence)!);
  return durations.toSorted((a, b) => a - b)[Math.floor(durations.length / 2)];
}

/** A length of time, to the precision that a person cares about. */
export function roughly(length: number): string {
  if (length < SECOND) return `${Math.round(length)}ms`;
  if (length < 10 * SECOND) return `${Number((length / SECOND).toFixed(1))}s`;
  for (const [size, unit, part, partUnit] of [
    [DAY, 'd', HOUR, 'h'],
    [HOUR, 'h', MINUTE, 'm'],
    [MINUTE, 'm', SECOND, 's'],
  ] as const) {
    const [whole, rest] = [Math.floor(length / size), Math.floor((length % size) / part)];
    if (whole > 0) return `${whole}${unit}${rest > 0 && whole < 10 ? ` ${rest}${partUnit}` : ''}`;
  }
  return `${Math.floor(length / SECOND)}s`;
}

export function relative(instant: number, now: number): string {
  const seconds = Math.round((instant - now) / SECOND);
  if (seconds === 0) return 'now';
  return seconds > 0 ? `in ${roughly(seconds * SECOND)}` : `${roughly(-seconds * SECOND)} ago`;
}

export function amount(count: number, noun?: string): string {
  const digits = count.toLocaleString('en-US');
  return noun ? `${digits} ${noun}${count === 1 ? '' : 's'}` : digits;
}

/** A record's `count` in words, such as "3 occurrences". */
export function occurrences(count: number | null): string {
  return count === null ? `over ${amount(MOST_COUNTED, 'occurrence')}` : amount(count, 'occurrence');
}

/** The instant that a list shows for a record: when a manual run was asked for, or else the record's last instant. */
export function listedAt({ requestedAt, through, scheduledFor }: Occurrence): string {
  return requestedAt ?? through ?? scheduledFor;
}
