import type { Failure } from './failure.ts';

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

/** What an action has to show, while it runs or at its end. */
export interface Progress {
  output?: string;
  steps?: StepRecord[];
}

/** How an occurrence ended. */
export interface Ending extends Progress {
  outcome: 'succeeded' | Unsuccessful;
  failure?: Failure;
  result?: Result;
}

/** The ending of occurrences that did not run. */
export interface Verdict {
  outcome: Unsuccessful;
  failure: Failure;
}

export interface Note {
  text: string;
  by: string;
  at: string;
}

export interface Occurrence extends Omit<Ending, 'outcome'> {
  id: string;
  schedule: string;
  revision: number;
  trigger: Trigger;
  /** How many occurrences this record stands for; null past 10,000. */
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
  /** What receivers are given in place of the id. */
  idempotencyKey?: string;
  fromStep?: string;
  note?: Note;
}

export function isFinished(outcome: Outcome): boolean {
  return outcome !== 'pending' && outcome !== 'running';
}
