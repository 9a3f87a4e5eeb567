import { setTimeout as sleep } from 'node:timers/promises';
import { writeProgress } from '../../store/firing/progress.ts';
import type { Context } from '../context.ts';
import type { Execution } from './executor.ts';

const TRY_AGAIN_AFTER = 250;

/** Stores what a run has done so far. Resolves once Redis has that, or the run has been stopped. */
export async function checkpoint(
  { id: instance, store, errors }: Context,
  { grant, run }: Execution,
): Promise<void> {
  while (run && !run.stop.cause) {
    try {
      const report = { id: grant.ticket.id, sequence: grant.sequence, ...run.progress() };
      return await writeProgress(store, instance, [report], true);
    } catch (error) {
      errors.report(error);
      await sleep(TRY_AGAIN_AFTER);
    }
  }
}
