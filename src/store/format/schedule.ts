import type { Cursor, Definition, Health, Pause, Period, TimingFields } from '../../model/schedule.ts';
import { STATE } from './lines.ts';
import type { StoredWait } from './wait.ts';

/** What a schedule that fires at most once a day remembers of its earlier timings. */
export interface Retimed {
  /** The schedule's highest recorded instant at the last change of timing. */
  after: number;
  /** The longest period in which neither the old timing nor the new timing fires twice. */
  period?: Period;
  /** The recent dates on which a run may have taken effect. Each date has the zone and the period of its own timing. */
  ran: { date: string; period: Period }[];
}

/** The work that already had a record when a calendar last moved a schedule's days. */
export interface Done {
  /** The schedule's highest recorded instant at that time. */
  through: number;
  /** For each duty: the time of day up to which it was done, and the date on which it was done. */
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

/** Consecutive instants of one timing, stored without `endAt`. Another timing may still fire between these instants. */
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
  /** The schedule is paused while any of these pauses is in force. */
  pauses?: Pause[];
  retimed?: Retimed;
  done?: Done;
  /** The last edit cancelled the occurrence at `from`, and moved its work to the later instant `to`. */
  moved?: { from: number; to: number };
  /** Oldest first. Absent until the timing changes. */
  earlierPeriods?: EarlierPeriod[];
  /** The instants that passed while the clock was ahead. They do not fire when their time really comes. */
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
