import type { Cursor, Definition, Health, Pause } from '../../model/schedule.ts';

/** The part of a schedule that only TypeScript reads: JSON in the hash `schedules`. */
export interface ScheduleRow {
  definition: Definition;
  revision: number;
  source: string;
  /** When the name was first registered; a re-creation keeps it. */
  createdAt: number;
  updatedAt: number;
  updatedBy: string;
  pause?: Pause;
  deletedAt?: number;
}

/** The part that scripts change: these fields, separated by spaces, in the hash `states`. Zero means none. */
export interface ScheduleState {
  /** Rises with every change to the row, so comparing it compares the revision and the pause. */
  version: number;
  /** Two fields: the instant and its wall-clock time. */
  cursor: Cursor | undefined;
  /** The highest recorded instant. It outlives deletion. */
  highest: number;
  /** How many occurrences are pending or running. */
  open: number;
  /** How many in a row did not succeed. */
  streak: number;
  health: Health | 'deleted';
  /** The instant of the latest occurrence that succeeded. */
  succeededAt: number;
}

export interface StoredSchedule {
  row: ScheduleRow;
  state: ScheduleState;
}

const STATE = /^(\d+) (\d+) (\d+) (\d+) (\d+) (\d+) ([a-z]+) (\d+)$/;

export function decodeState(line: string | null | undefined): ScheduleState | undefined {
  const fields = line ? STATE.exec(line) : null;
  if (!fields) return undefined;
  const at = Number(fields[2]);
  return {
    version: Number(fields[1]),
    cursor: at ? { at, wall: Number(fields[3]) || undefined } : undefined,
    highest: Number(fields[4]),
    open: Number(fields[5]),
    streak: Number(fields[6]),
    health: fields[7] as ScheduleState['health'],
    succeededAt: Number(fields[8]),
  };
}

export function decodeRow(json: string | null | undefined): ScheduleRow | undefined {
  try {
    const row = JSON.parse(json ?? 'null') as ScheduleRow | null;
    return Array.isArray(row?.definition.tags) && row.definition.action ? row : undefined;
  } catch {
    return undefined;
  }
}
