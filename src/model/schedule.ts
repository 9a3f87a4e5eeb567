import type { Roll } from './calendar.ts';
import type { FailureClass } from './failure.ts';
import type { Occurrence } from './occurrence.ts';
import type { Waiting } from './waiting.ts';

/** The fields that decide which instants a schedule calls for. */
export interface TimingFields {
  cron?: string;
  every?: string;
  at?: string;
  timezone: string;
  calendar?: string | string[];
  /** The version of each user-defined calendar that the timing uses, by name. cronce sets this. */
  calendarVersions?: Record<string, string>;
  roll?: Roll;
  businessDay?: number | number[];
  startAt?: string;
  endAt?: string;
  enabled: boolean;
}

/** A definition's timing, and nothing else. */
export function timingIn(fields: TimingFields): TimingFields {
  const {
    cron,
    every,
    at,
    timezone,
    calendar,
    calendarVersions,
    roll,
    businessDay,
    startAt,
    endAt,
    enabled,
  } = fields;
  return {
    cron,
    every,
    at,
    timezone,
    calendar,
    calendarVersions,
    roll,
    businessDay,
    startAt,
    endAt,
    enabled,
  };
}

/** A schedule has exactly one of these fields. */
export const TIMINGS = ['cron', 'every', 'at'] as const;

/** The source of schedules that were registered without one. */
export const DEFAULT_SOURCE = 'api';

export type Classify = Record<string, FailureClass | 'succeeded' | 'skipped'>;

export interface AlertRules {
  webhook?: string;
  slack?: string;
  teams?: string;
  discord?: string;
  pagerduty?: string;
  mail?: string | string[];
  defaults?: boolean;
  output?: boolean;
  after?: number;
  repeat?: string | false;
}

export const OVERLAPS = ['skip', 'allow', 'wait'] as const;

/** What resolves an occurrence that did not succeed: only a person, or also any later success. */
export const RECOVERIES = ['manual', 'next'] as const;
export type Recovery = (typeof RECOVERIES)[number];

export const FIELD_DEFAULTS = {
  tags: [] as string[],
  timezone: 'UTC',
  enabled: true,
  overlap: 'skip' as const,
  pool: 'default',
};

/** If a schedule's retention gives an age and no count, it keeps up to `mostCount` records. */
export const DEFAULT_RETENTION = { age: '30d', count: 1000, mostCount: 100_000 };

/** A schedule as registered, with its defaults filled in. */
export interface Definition<Action = unknown> extends TimingFields {
  name: string;
  description?: string;
  tags: string[];
  jitter?: string;
  timeout: string;
  startWithin: string;
  overlap: (typeof OVERLAPS)[number];
  recovery: Recovery;
  limit?: string | string[];
  after?: string | string[];
  pool: string;
  classify?: Classify;
  alerts?: AlertRules;
  retention?: { age?: string; count?: number };
  action: Action;
}

/** A field that takes one name or a list. */
export function listOf(names: string | string[] | undefined): string[] {
  return names === undefined ? [] : typeof names === 'string' ? [names] : names;
}

/** A schedule that may have to wait for a limit, a dependency or its own last run gets a longer window. */
export function defaultStartWithin({
  limit,
  after,
  overlap,
}: Partial<Pick<Definition, 'limit' | 'after' | 'overlap'>>): string {
  return listOf(limit).length + listOf(after).length > 0 || overlap === 'wait' ? '1h' : '5m';
}

/** Resuming sets `until` and keeps the pause, so that paused instants with no record yet are still skipped. */
export interface Pause {
  by: string;
  since: number;
  until?: number;
  note?: string;
  /** The pause was planned in advance, to begin at `since`. */
  planned?: true;
  /** Set if the pause was applied to all the schedules with this tag. */
  tag?: string;
}

export function hasBegun({ since, planned }: Pause, now: number): boolean {
  return !planned || since <= now;
}

/** Of the pauses that hold at an instant, the one that ends last. If several have no end, the newest of them. */
export function pauseAt(pauses: Pause[] = [], now: number): Pause | undefined {
  const endOf = ({ until = Infinity }: Pause): number => until;
  const begun = pauses.filter((pause) => hasBegun(pause, now));
  const last = Math.max(...begun.map(endOf));
  return last > now ? begun.findLast((pause) => endOf(pause) === last) : undefined;
}

/** From shortest to longest. */
export const PERIODS = ['day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];

/** What a new timing does to a schedule's coming occurrences. */
export interface TimingChange {
  /** The next instant to run, under the old timing and under the new one. */
  before: string | null;
  after: string | null;
  /** Instants of the new timing that will be skipped, because their period has already run. */
  skipped: string[];
  /** Instants of the new timing that were already past, and are recorded as missed. */
  missed: string[];
}

export const HEALTHS = ['healthy', 'degraded', 'unhealthy'] as const;
export type Health = (typeof HEALTHS)[number];

export const CHANGE_TYPES = ['created', 'edited', 'deleted', 'paused', 'resumed', 'rewound'] as const;

export interface Change<Action = unknown> {
  type: (typeof CHANGE_TYPES)[number];
  revision: number;
  by: string;
  at: string;
  definition?: Definition<Action>;
  /** The owner of that definition. */
  source?: string;
  timing?: TimingChange;
  /** The start of a planned pause, in the change that plans it or calls it off. */
  from?: string;
  until?: string;
  tag?: string;
  note?: string;
}

/** A schedule's next instant. A fixed-time cron adds its wall-clock time, read as if it were UTC. */
export interface Cursor {
  at: number;
  wall?: number;
}

export interface PauseView {
  by: string;
  since: string;
  until?: string;
  tag?: string;
  note?: string;
  /** Of a planned pause: the first occurrence that it will skip, if there is any. */
  firstSkipped?: string;
}

/** What is known of a schedule beyond its definition. */
export interface ScheduleStatus {
  revision: number;
  source: string;
  createdAt: string;
  updatedAt: string;
  /** The next instant that is neither paused nor in a period that has already run. */
  nextAt: string | null;
  /** The pause that ends last, with any `others` that also hold, oldest first. */
  paused: (PauseView & { others?: PauseView[] }) | null;
  /** The pauses that have yet to begin, soonest first. */
  plannedPauses: PauseView[];
  /** How many of its occurrences a person still has to deal with. */
  unresolved: number;
  /** The occurrence that is due and cannot start yet. */
  waiting: Waiting | null;
  health: Health;
  lastOccurrence: Occurrence | null;
  lastSuccessAt: string | null;
  /** Only in the reply to a put that gave the schedule a new timing. */
  timing?: TimingChange;
  /** The caller may not edit this schedule, so parts of its action and alerts read `***`. */
  masked?: true;
}

const STATUS_FIELDS = new Set<string>([
  'revision',
  'source',
  'createdAt',
  'updatedAt',
  'nextAt',
  'paused',
  'plannedPauses',
  'unresolved',
  'waiting',
  'health',
  'lastOccurrence',
  'lastSuccessAt',
  'timing',
  'masked',
  'calendarVersions',
] satisfies (keyof ScheduleStatus | keyof Definition)[]);

/** A view without its status, so that what was read can be registered again. */
export function definitionIn(view: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(view).filter(([field]) => !STATUS_FIELDS.has(field)));
}
