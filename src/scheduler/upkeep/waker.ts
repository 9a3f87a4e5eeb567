import { Loop } from '../../process/loop.ts';
import { wakeScript } from '../../store/waiting/waiting.ts';
import type { Context } from '../context.ts';
import type { Pipeline } from '../firing/pipeline.ts';

const [PORTION, INTERVAL] = [500, 200];

/** Loads waiting occurrences as their gates open. It bypasses BullMQ, because that trip would leave a place idle. */
export function startWaking({ store, errors }: Context, pools: string[], pipeline: Pipeline): Loop {
  return new Loop(INTERVAL, errors, async () => {
    const [woken, againIn] = await store.run(wakeScript, { pools, limit: PORTION });
    for (const [pool, group] of Map.groupBy(woken, ([own]) => own))
      await pipeline.take(pool, { members: group.map(([, member]) => member), through: Infinity });
    return againIn >= 0 && againIn;
  });
}
