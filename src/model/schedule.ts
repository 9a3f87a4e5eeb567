import type { FailureClass } from './failure.ts';

/** The fields that decide which instants a schedule calls for. */
export interface TimingFields {
  cron?: string;
  every?: string;
  at?: string;
  timezone: string;
  startAt?: string;
  endAt?: string;
  enabled: boolean;
}

export type Classify = Record<string, FailureClass | 'succeeded' | 'skipped'>;

/** A schedule as registered, with its defaults filled in. */
export interface Definition<Action = unknown> extends TimingFields {
  name: string;
  description?: string;
  tags: string[];
  jitter?: string;
  timeout: string;
  startWithin: string;
  overlap: 'skip' | 'allow';
  pool: string;
  classify?: Classify;
  retention?: { age?: string; count?: number };
  action: Action;
}

/** Resuming sets `until`, so that instants still unrecorded from the pause stay skipped. */
export interface Pause {
  by: string;
  since: number;
  until?: number;
  note?: string;
}

export function isPaused(pause: Pause | undefined, now: number): pause is Pause {
  return pause !== undefined && now < (pause.until ?? Infinity);
}

export const HEALTHS = ['healthy', 'degraded', 'unhealthy'] as const;
export type Health = (typeof HEALTHS)[number];

export const CHANGE_TYPES = ['created', 'edited', 'deleted', 'paused', 'resumed'] as const;

export interface Change<Action = unknown> {
  type: (typeof CHANGE_TYPES)[number];
  revision: number;
  by: string;
  at: string;
  definition?: Definition<Action>;
  until?: string;
  note?: string;
}

/** A schedule's next instant. A fixed-time cron adds its wall-clock time, read as if it were UTC. */
export interface Cursor {
  at: number;
  wall?: number;
}
