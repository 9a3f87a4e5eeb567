import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { portionsOf } from '../../model/portions.ts';
import { messageOf, Refusal } from '../../model/refusal.ts';
import type { TimingChange } from '../../model/schedule.ts';
import { type Put, putSchedules } from '../../store/schedules/put.ts';
import {
  nextStaged,
  type Portion,
  type Shared,
  stagePortions,
  toStaged,
} from '../../store/schedules/staging.ts';
import type { Store } from '../../store/store.ts';
import { REACH } from './retime.ts';
import { loadForEdit, retimeAll } from './retime-all.ts';

// One script would hold Redis for seconds with 10,000 schedules. So a large change is first staged, out of sight, and
// committed. Then it is written a portion at a time. If its process dies, any instance finishes it. Other changes wait
// meanwhile.

const PORTION = 200;

export function isLarge(puts: Put[]): boolean {
  return (
    puts.length > PORTION && puts.some(({ change, needsRetiming }) => change.definition ?? needsRetiming)
  );
}

/** Returns the new timings, or nothing if the caller has to start over. */
export async function putStaged(
  store: Store,
  puts: Put[],
  shared: Shared,
): Promise<Map<string, TimingChange> | undefined> {
  const id = randomUUID();
  const portions = portionsOf(puts, PORTION);
  if (!(await stagePortions(store, id, portions, shared))) return undefined;

  const timings = new Map<string, TimingChange>();
  const turns = portions.entries();
  const write = async (): Promise<void> => {
    for (const [index, portion] of turns)
      for (const timing of await writePortion(store, { id, index, puts: portion.map(toStaged) }))
        timings.set(...timing);
  };
  try {
    // Two at a time, so that this process and Redis both have work.
    await Promise.all([write(), write()]);
    return (await finish(store, id)) === 'closed' ? timings : undefined;
  } catch (error) {
    const cause = messageOf(error);
    throw new Refusal(
      'unavailable',
      `the change was accepted, and an instance will finish writing it: ${cause}`,
    );
  }
}

/** Finishes a staged change whose process has stalled or died, or drops the change if it was not committed. */
export async function finishStaged(store: Store): Promise<void> {
  await finish(store);
}

/** Waits for any staged change to finish. Until then, a reader would miss the schedules that it has yet to write. */
export async function untilNoneStaged(store: Store): Promise<void> {
  while ((await finish(store)) === 'busy') await sleep(50);
}

async function finish(store: Store, own?: string): Promise<'none' | 'busy' | 'closed'> {
  for (let id = own; ;) {
    const next = await nextStaged(store, id);
    if (typeof next === 'string') return next;
    await writePortion(store, next);
    id = next.id;
  }
}

/** No other edit can come between the read and the write, but a claim can. So each try works the cursors out afresh. */
async function writePortion(
  store: Store,
  { puts: staged, ...portion }: Portion,
): Promise<Map<string, TimingChange>> {
  for (;;) {
    const snapshot = await loadForEdit(
      store,
      staged.map(({ name }) => name),
    );
    const puts = staged.map(({ row, change, entry, needsRetiming }, index): Put => {
      const before = snapshot.entries[index]!;
      const definition = change.type === 'created' || change.type === 'edited' ? row.definition : undefined;
      // A schedule with no occurrence left may have expired since the change was staged.
      return {
        before,
        row,
        change: { ...change, definition },
        entry,
        needsRetiming: needsRetiming || !before.state,
      };
    });
    const timings = await retimeAll(store, puts, snapshot);
    if ((await putSchedules(store, puts, { validThrough: snapshot.now + REACH, portion })) === 'written')
      return timings;
  }
}
