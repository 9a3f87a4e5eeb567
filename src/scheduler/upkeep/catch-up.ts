import { Loop } from '../../process/loop.ts';
import { advanceScript } from '../../store/recovery/catch-ups.ts';
import type { Context } from '../context.ts';
import { hasCrowd } from '../firing/admission.ts';
import type { Pipeline } from '../firing/pipeline.ts';

const [INTERVAL, AFTER_CROWD] = [500, 100];
/** The most runs of one catch-up that may be under way in a pool. Half the instance's concurrency also caps them. */
const MOST_AT_ONCE = 50;

/** Makes the runs of the catch-ups in the store, as their turns come. */
export class CatchUpRunner {
  readonly loop: Loop;
  #anyUnderWay = false;

  constructor(
    { store, errors }: Context,
    { pools, concurrency }: { pools: string[]; concurrency: number },
    pipeline: Pipeline,
  ) {
    const most = Math.min(MOST_AT_ONCE, Math.ceil(concurrency / 2));
    this.loop = new Loop(INTERVAL, errors, async () => {
      if (hasCrowd(pipeline.load, 2 * most)) return AFTER_CROWD;
      const answer = await store.run(advanceScript, { pools, most });
      this.#anyUnderWay = answer !== null;
      const [made, againIn] = answer ?? [[], -1];
      for (const [pool, group] of Map.groupBy(made, ([own]) => own))
        await pipeline.take(pool, { members: group.map(([, id]) => id), through: Infinity });
      return againIn >= 0 && againIn;
    });
  }

  /** Something has ended or begun to wait, which may have made room. */
  nudge(): void {
    if (this.#anyUnderWay) this.loop.wake();
  }
}
