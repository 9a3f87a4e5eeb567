import { Loop } from '../../process/loop.ts';
import type { Context } from '../context.ts';
import type { Chore } from '../firing/admission.ts';
import type { Pipeline } from '../firing/pipeline.ts';

/** A loop that waits for bursts to end, for as long as `admission.ts` lets its chore wait since its last round. */
export function startChore(
  { store: { clock }, errors }: Context,
  pipeline: Pipeline,
  { chore, interval }: { chore: Chore; interval: number },
  work: () => Promise<boolean | void>,
): Loop {
  let startedAt = clock.monotonic();
  return new Loop(interval, errors, async () => {
    if (pipeline.defers(chore, startedAt)) return false;
    startedAt = clock.monotonic();
    return work();
  });
}
