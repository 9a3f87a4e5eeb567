import { SECOND } from '../../model/duration.ts';
import { Loop } from '../../process/loop.ts';
import { overdueScript } from '../../store/firing/due.ts';
import { MOST_REAPED, reapLost } from '../../store/leases/reap.ts';
import type { Context } from '../context.ts';
import type { Pipeline } from '../firing/pipeline.ts';
import { startChore } from './chore.ts';

// Both are short enough that a lost batch of per-second schedules is planned again inside their window.
const OVERDUE = { after: 400, limit: 2000 };
const OVERDUE_INTERVAL = 270;

/** Every instance cleans up for all of them: lost batches, closed windows, and what dead instances held. */
export function startSweeping(context: Context, pipeline: Pipeline, onReplan: () => void): Loop[] {
  const { store, lease, errors, announcer } = context;
  let round = 0;

  // In a burst many members are overdue, but few of them are in lost batches.
  const overdue = startChore(
    context,
    pipeline,
    { chore: 'sweeping', interval: OVERDUE_INTERVAL },
    async () => {
      for (const [pool, members] of await store.run(overdueScript, { ...OVERDUE, round: round++ })) {
        await pipeline.closeOverdue(pool, members);
      }
      onReplan();
    },
  );

  const reaping = new Loop(Math.min(SECOND, lease / 8), errors, async () => {
    const closed = await reapLost(store, lease);
    for (const occurrence of closed) announcer.announce(occurrence);
    return closed.length === MOST_REAPED;
  });

  return [overdue, reaping];
}
