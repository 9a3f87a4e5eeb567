import { Loop } from '../../process/loop.ts';
import { checkChainsScript } from '../../store/recovery/catch-ups.ts';
import type { Context } from '../context.ts';
import type { Pipeline } from '../firing/pipeline.ts';

const [PORTION, INTERVAL] = [200, 2000];

/** Walks the catch-ups' chains for ever, so that none stands still, whatever the cause. */
export function startChainCheck({ store, errors, log }: Context, pipeline: Pipeline): Loop {
  let checkedAt = store.clock.monotonic();

  return new Loop(INTERVAL, errors, async () => {
    if (pipeline.defers('checking', checkedAt)) return false;
    checkedAt = store.clock.monotonic();
    for (const id of new Set(await store.run(checkChainsScript, { limit: PORTION })))
      log.warn(`Redis held only a part of the catch-up ${id}, so some of its runs may have been given up`);
    return false;
  });
}
