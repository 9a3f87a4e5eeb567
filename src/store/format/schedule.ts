import type { Cursor, Definition, Health, Pause, Period, TimingFields } from '../../model/schedule.ts';
import { STATE } from './lines.ts';
import type { StoredWait } from './wait.ts';

/** What a schedule that fires at most once a day remembers of its earlier timings. */
export interface Retimed {
  /** Its highest recorded instant at the last change of timing. */
  after: number;
  /** The longest period in which neither timing of that change fires twice. */
  period?: Period;
  /** The recent dates that may have had an effect, each in its own timing's zone and with that timing's period. */
  ran: { date: string; period: Period }[];
}

/** What had a record when a calendar last moved a schedule's days. */
export interface Done {
  /** Its highest recorded instant then. */
  through: number;
  /** Each duty was done up to a time of day, on a date. */
  duties: { key: string; time: number; date: string }[];
}

/** How the revisions up to and including `revision` divided time into periods. */
export interface EarlierPeriod {
  revision: number;
  period?: Period;
  isOneOff?: true;
  timezone: string;
  /** The whole timing, if it moved occurrences off closed days. */
  rolled?: TimingFields;
}

/** Consecutive instants of one timing, which has no `endAt`. The time between them is free for any other timing. */
export interface PassedEarly {
  timing: TimingFields;
  from: number;
  through: number;
}

/** The part of a schedule that only TypeScript reads: JSON in the hash `schedules`. */
export interface ScheduleRow {
  definition: Definition;
  revision: number;
  source: string;
  /** When the name was first registered; a re-creation keeps it. */
  createdAt: number;
  updatedAt: number;
  updatedBy: string;
  /** It is paused while any of these holds. */
  pauses?: Pause[];
  retimed?: Retimed;
  done?: Done;
  /** Oldest first. It has none until its timing changes. */
  earlierPeriods?: EarlierPeriod[];
  /** Its instants that passed while the clock was ahead. They do not fire when their time comes. */
  passedEarly?: PassedEarly[];
  deletedAt?: number;
  deletedBy?: string;
}

type StateLine = NonNullable<ReturnType<typeof STATE.parse>>;

/** The part that scripts change. */
export interface ScheduleState extends Omit<StateLine, 'cursor' | 'wall' | 'health'> {
  cursor: Cursor | undefined;
  health: Health | 'deleted';
}

export interface StoredSchedule {
  row: ScheduleRow;
  state: ScheduleState;
  /** The occurrence at its cursor, if that is waiting. */
  wait?: StoredWait;
}

export function decodeState(line: string | null | undefined): ScheduleState | undefined {
  const fields = STATE.parse(line);
  if (!fields) return undefined;
  const { cursor: at, wall, health } = fields;
  return { ...fields, cursor: at ? { at, wall: wall || undefined } : undefined, health: health as Health };
}

export function decodeRow(json: string | null | undefined): ScheduleRow | undefined {
  try {
    const row = JSON.parse(json ?? 'null') as ScheduleRow | null;
    return Array.isArray(row?.definition.tags) && row.definition.action ? row : undefined;
  } catch {
    return undefined;
  }
}
