import { z } from 'zod';
import type { Ending } from '../../model/occurrence.ts';
import { encodedEnding, encodeEnding } from '../format/record.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';
import { claimRequest } from './claim.ts';

const settlement = z.object({
  id: z.string(),
  /** The sequence number of the claim that granted the occurrence. */
  sequence: z.int(),
  /** Absent if the action never started. */
  startedAt: z.int().optional(),
  finishedAt: z.int(),
  ending: encodedEnding,
  /** The action is still running. It keeps its hold until it is settled again without `lingers`. */
  lingers: z.boolean().optional(),
  /** The request of an unused grant, which is to be queued again. If it is too late for that, `ending` is recorded. */
  givenBack: claimRequest.optional(),
  /** Present if the receiver has accepted the work, and will report the outcome. */
  handedOver: claimRequest.shape.callback,
  /** What the ending shows about the target's pace. Only a refusal has `retryAfter`. */
  pace: z.object({ name: z.string(), claimedAt: z.int(), retryAfter: z.number().optional() }).optional(),
});

export interface Settlement extends Omit<z.infer<typeof settlement>, 'ending'> {
  ending: Ending;
  /** People are to be told of its output. */
  tellOutput?: boolean;
}

export const settleScript = new Script({
  module: 'firing.settle',
  access: 'upkeep',
  input: z.object({ instance: z.string(), settlements: z.array(settlement) }),
  output: returns<string[]>(),
});

/** Returns the ids whose claims the store does not know. */
export function settleOccurrences(
  store: Store,
  instance: string,
  settlements: Settlement[],
): Promise<string[]> {
  return store.run(settleScript, {
    instance,
    settlements: settlements.map((each) => {
      const { id, sequence, startedAt, finishedAt, lingers, givenBack, handedOver, pace } = each;
      const ending = encodeEnding(each.ending, each.tellOutput);
      return { id, sequence, startedAt, finishedAt, lingers, givenBack, handedOver, pace, ending };
    }),
  });
}
