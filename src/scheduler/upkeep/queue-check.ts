import { scheduleOf } from '../../model/occurrence-id.ts';
import { amount } from '../../model/words.ts';
import type { Loop } from '../../process/loop.ts';
import { findUnqueuedScript, requeueScript } from '../../store/firing/due.ts';
import { readRecords } from '../../store/history/records.ts';
import { loadSchedules } from '../../store/schedules/load.ts';
import { jitterOf } from '../../timing/jitter.ts';
import type { Context } from '../context.ts';
import type { Pipeline } from '../firing/pipeline.ts';
import { startChore } from './chore.ts';

/** A thousand schedules a second, which takes Redis a few milliseconds. */
const [PORTION, INTERVAL] = [500, 500];

/** Walks all the schedules for ever, and puts back any that has dropped out of the due set, whatever the cause. */
export function startQueueCheck(context: Context, pipeline: Pipeline): Loop {
  const { store, log } = context;
  let cursor = '0';

  return startChore(context, pipeline, { chore: 'checking', interval: INTERVAL }, async () => {
    const [next, suspects] = await store.run(findUnqueuedScript, { cursor, limit: PORTION });
    cursor = next;
    if (suspects.length === 0) return false;

    const { entries } = await loadSchedules(store, suspects.map(scheduleOf));
    const runs = await readRecords(store, suspects);
    const members = suspects.flatMap((member, index) => {
      const { row, state } = entries[index]!;
      const pool = row?.definition.pool ?? 'default';
      if (member.includes('@')) return { member, pool, dueAt: runs[index]?.at ?? 0 };
      if (!state?.cursor) return [];
      // A schedule with an unreadable row is queued too. Loading it then lists it as unreadable.
      const dueAt = state.cursor.at + (row ? jitterOf(row.definition) : 0);
      return { member, pool, dueAt, version: state.version, cursor: state.cursor.at };
    });
    const requeued = await store.run(requeueScript, { members });
    if (requeued.length === 0) return false;
    log.error(
      `${amount(requeued.length, 'schedule')} had dropped out of the queue, and will fire again: ${requeued.slice(0, 20).join(', ')}`,
    );
    // Other schedules have probably dropped out too, so go on at once.
    return true;
  });
}
