import type { Loop } from '../../process/loop.ts';
import { checkChainsScript } from '../../store/recovery/catch-ups.ts';
import type { Context } from '../context.ts';
import type { Pipeline } from '../firing/pipeline.ts';
import { startChore } from './chore.ts';

const [PORTION, INTERVAL] = [200, 2000];

/** Walks the catch-ups' chains for ever, so that none stands still, whatever the cause. */
export function startChainCheck(context: Context, pipeline: Pipeline): Loop {
  const { store, log } = context;

  return startChore(context, pipeline, { chore: 'checking', interval: INTERVAL }, async () => {
    for (const id of new Set(await store.run(checkChainsScript, { limit: PORTION })))
      log.warn(`Redis held only a part of the catch-up ${id}, so some of its runs may have been given up`);
  });
}
