import { z } from 'zod';
import { portionsOf } from '../../model/portions.ts';
import { learnVersions } from '../calendars/calendars.ts';
import {
  decodeRow,
  decodeState,
  type ScheduleRow,
  type ScheduleState,
  type StoredSchedule,
} from '../format/schedule.ts';
import { decodeWait, type StoredWait } from '../format/wait.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

/** Whatever could be read under one name. A deleted schedule keeps both parts. */
export interface Entry {
  name: string;
  row?: ScheduleRow;
  state?: ScheduleState;
  wait?: StoredWait;
}

/** What is stored for some names, at one moment of Redis's clock. */
export interface Snapshot {
  now: number;
  /** What was due up to this time may have run without a trace. */
  resetThrough: number;
  /** The highest instant recorded under any name that has since been removed. */
  floor: number;
  /** When the store was created. */
  createdAt: number;
  afterEdits: number;
  /** A large change is being written. */
  isStaging: boolean;
  entries: Entry[];
}

type Lines = (string | null)[];

export const loadScript = new Script({
  module: 'schedules.load',
  access: 'read',
  input: z.object({ names: z.array(z.string()) }),
  output:
    returns<
      [
        now: number,
        resetThrough: number,
        floor: number,
        createdAt: number,
        afterEdits: number,
        staging: string,
        calendarStamp: string,
        rows: Lines,
        states: Lines,
        waits: Lines,
      ]
    >(),
});

const PORTION = 1000;

/** A long list is read in portions, and dated from the first. */
export async function loadSchedules(store: Store, names: string[]): Promise<Snapshot> {
  const [first = [], ...rest] = portionsOf(names, PORTION);
  const snapshot = await loadPortion(store, first);
  for (const portion of rest) snapshot.entries.push(...(await loadPortion(store, portion)).entries);
  return snapshot;
}

async function loadPortion(store: Store, names: string[]): Promise<Snapshot> {
  const [now, resetThrough, floor, createdAt, afterEdits, staging, calendarStamp, rows, states, waits] =
    await store.run(loadScript, {
      names,
    });
  await learnVersions(store, calendarStamp);
  const entries = names.map((name, index) => ({
    name,
    row: decodeRow(rows[index]),
    state: decodeState(states[index]),
    wait: decodeWait(name, waits[index]),
  }));
  return { now, resetThrough, floor, createdAt, afterEdits, isStaging: staging !== '', entries };
}

export function isLive(entry: Entry | undefined): entry is Entry & StoredSchedule {
  return entry?.row !== undefined && entry.state !== undefined && entry.row.deletedAt === undefined;
}
