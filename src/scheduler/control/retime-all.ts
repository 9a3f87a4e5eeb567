import type { TimingChange } from '../../model/schedule.ts';
import { mapInSlices } from '../../process/slices.ts';
import type { ScheduleRow } from '../../store/format/schedule.ts';
import { type Entry, loadSchedules, type Snapshot } from '../../store/schedules/load.ts';
import type { Put } from '../../store/schedules/put.ts';
import type { Store } from '../../store/store.ts';
import { timingOf } from '../../timing/timing.ts';
import { recentRecords } from './periods.ts';
import { retime } from './retime.ts';

/** A row whose timing cannot be computed counts as absent, so that registering again repairs it. */
export async function loadForEdit(store: Store, names: string[]): Promise<Snapshot> {
  const snapshot = await loadSchedules(store, names);
  return { ...snapshot, entries: await mapInSlices(snapshot.entries, withoutUnreadableRow) };
}

function withoutUnreadableRow(entry: Entry): Entry {
  try {
    if (entry.row) timingOf(entry.row.definition);
    return entry;
  } catch {
    return { ...entry, row: undefined };
  }
}

/** Gives each put that needs one its retiming, in place. Returns what that does to each schedule, by name. */
export async function retimeAll(
  store: Store,
  all: Put[],
  snapshot: Snapshot,
): Promise<Map<string, TimingChange>> {
  const puts = all.filter(({ needsRetiming }) => needsRetiming);
  const existing = puts.flatMap(({ before: { row, state } }) => (row && state ? { row, state } : []));
  const [recent, moment] = [await recentRecords(store, existing), { ...snapshot, whyMissed }];
  const timings = new Map<string, TimingChange>();
  await mapInSlices(puts, (put) => {
    const { name } = put.before;
    const { row, retiming, timing } = retime(put.before, put.row, recent.get(name) ?? [], moment);
    Object.assign(put, { row, retiming, change: { ...put.change, timing } });
    if (timing) timings.set(name, timing);
  });
  return timings;
}

function whyMissed({ definition }: ScheduleRow): string {
  return `no instance serving the pool "${definition.pool}" claimed it in time`;
}
