import type { Failure } from './failure.ts';
import { toIso } from './iso.ts';
import { scheduleOf } from './occurrence-id.ts';
import type { Waiting } from './waiting.ts';

export const UNFINISHED = ['pending', 'running'] as const;
export const UNSUCCESSFUL = ['failed', 'skipped', 'missed', 'lost', 'cancelled'] as const;
export const OUTCOMES = [...UNFINISHED, 'succeeded', ...UNSUCCESSFUL] as const;
export type Outcome = (typeof OUTCOMES)[number];
export type Unsuccessful = (typeof UNSUCCESSFUL)[number];

export const TRIGGERS = ['schedule', 'manual'] as const;
export type Trigger = (typeof TRIGGERS)[number];

/** What the receiver answered, such as an HTTP `status` or an `exitCode`. */
export type Result = Record<string, string | number | boolean>;

export interface StepRecord {
  name: string;
  outcome: Outcome;
  startedAt?: string;
  finishedAt?: string;
  failure?: Failure;
  result?: Result;
  output?: string;
}

/** An action's output and steps, while it runs or when it has ended. */
export interface Progress {
  output?: string;
  steps?: StepRecord[];
}

/** How an occurrence ended. */
export interface Ending extends Progress {
  outcome: 'succeeded' | Unsuccessful;
  failure?: Failure;
  result?: Result;
  /** How long the receiver asked to be left alone, in milliseconds. It is not stored. */
  retryAfter?: number;
}

/** The ending of occurrences that did not run. */
export interface Verdict {
  outcome: Unsuccessful;
  failure: Failure;
  result?: Result;
}

export interface Note {
  text: string;
  by: string;
  at: string;
}

/** How an occurrence that did not succeed was dealt with. */
export type Resolution =
  | { type: 'acknowledged'; by: string; at: string; note?: string }
  | { type: 'run'; id: string }
  | { type: 'later_success' };

/** A stretch of more occurrences than this is not counted. */
export const MOST_COUNTED = 10_000;

export interface Occurrence extends Omit<Ending, 'outcome' | 'retryAfter'> {
  id: string;
  schedule: string;
  revision: number;
  trigger: Trigger;
  /** How many occurrences this record stands for; null if there were too many to count. */
  count: number | null;
  scheduledFor: string;
  /** The last instant of a stretch. */
  through?: string;
  startedAt?: string;
  finishedAt?: string;
  instance?: string;
  outcome: Outcome;
  requestedBy?: string;
  requestedAt?: string;
  /** The occurrence that a manual run stands in for. */
  for?: string;
  /** The key that receivers are given in place of the id. */
  idempotencyKey?: string;
  fromStep?: string;
  /** A manual run that was asked for although its work may have been done already. */
  forced?: true;
  /** The catch-up that made a manual run. */
  catchUp?: string;
  /** For a scheduled record that did not succeed: how many of its occurrences a person still has to deal with. */
  unresolved?: number | null;
  /** What resolved all of its occurrences at once. */
  resolution?: Resolution;
  /** Set only in lists of unresolved records: the occurrence had no effect, but a later manual run may have had one. */
  rerunInDoubt?: true;
  note?: Note;
  /** What a pending run waits for. This field and the next two are set only when a single occurrence is read. */
  waiting?: Waiting;
  /** The deadline for the receiver to report the outcome. After it, the occurrence is lost. */
  reportBy?: string;
  /** Who has asked to stop the occurrence, if it is still running. */
  cancelledBy?: string;
}

/** One of the occurrences that a record stands for. */
export interface StretchItem {
  id: string;
  scheduledFor: string;
  unresolved: boolean;
  resolution?: Resolution;
}

/** From one instant through another. */
export interface Span {
  from: number;
  through: number;
}

export function spanOf({ scheduledFor, through = scheduledFor }: Occurrence): Span {
  return { from: Date.parse(scheduledFor), through: Date.parse(through) };
}

export function isUnresolved({ unresolved }: Occurrence): boolean {
  return unresolved !== undefined && unresolved !== 0;
}

export function isFinished(outcome: Outcome): boolean {
  return outcome !== 'pending' && outcome !== 'running';
}

/** True unless there is proof that the occurrence had no effect. */
export function mayHaveRun({ failure }: Pick<Occurrence, 'failure'>): boolean {
  return failure?.effect !== 'none';
}

/** Who asked for a manual run, and what for. */
export interface RunOrigin extends Pick<
  Occurrence,
  'requestedBy' | 'for' | 'idempotencyKey' | 'fromStep' | 'forced' | 'catchUp'
> {
  /** The instant of the occurrence that it stands in for. */
  scheduledFor?: number;
}

/** What is known of an occurrence apart from how it ended, with instants as numbers. */
export interface OccurrenceFacts extends Pick<
  Occurrence,
  'id' | 'revision' | 'count' | 'instance' | 'note' | 'unresolved' | 'resolution'
> {
  /** The instant that it is scheduled for. */
  from: number;
  /** A stretch's last instant, or when a manual run was asked for. */
  at: number;
  /** Present for a manual run. */
  origin?: RunOrigin;
  startedAt?: number;
  finishedAt?: number;
}

export function buildOccurrence(
  {
    id,
    revision,
    count,
    from,
    at,
    origin,
    startedAt,
    finishedAt,
    instance,
    note,
    unresolved,
    resolution,
  }: OccurrenceFacts,
  { outcome, failure, result, steps, output }: Pick<Occurrence, keyof Ending & keyof Occurrence>,
): Occurrence {
  return {
    id,
    schedule: scheduleOf(id),
    revision,
    trigger: origin ? 'manual' : 'schedule',
    count,
    scheduledFor: toIso(from),
    through: count === 1 ? undefined : toIso(at),
    startedAt: startedAt === undefined ? undefined : toIso(startedAt),
    finishedAt: finishedAt === undefined ? undefined : toIso(finishedAt),
    instance,
    outcome,
    failure,
    result,
    requestedBy: origin?.requestedBy,
    requestedAt: origin && toIso(at),
    for: origin?.for,
    idempotencyKey: origin?.idempotencyKey,
    fromStep: origin?.fromStep,
    forced: origin?.forced,
    catchUp: origin?.catchUp,
    unresolved,
    resolution,
    note,
    steps,
    output,
  };
}

/** The manual run to ask for, so that as little as possible of an occurrence's work is repeated. */
export interface RerunAdvice {
  for: string;
  fromStep?: string;
  /** Why that run could do the work twice. If this is set, the run needs force. */
  risk?: string;
  /** The latest attempt that this advice takes into account. */
  seen: string;
}
