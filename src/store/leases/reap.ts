import { z } from 'zod';
import type { Occurrence } from '../../model/occurrence.ts';
import { lost, LOST_IN_RESET } from '../../model/verdicts.ts';
import { decodeRecord, encodedEnding, encodeEnding } from '../format/record.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export const MOST_REAPED = 1000;

type Closed = [id: string, line: string][];

export const reapScript = new Script({
  module: 'leases.reap',
  access: 'upkeep',
  input: z.object({
    lease: z.int(),
    limit: z.int(),
    died: encodedEnding,
    overran: encodedEnding,
    unreported: encodedEnding,
  }),
  output: returns<Closed>(),
});

/** Closes as `lost` what dead instances held, and what is far past its timeout. */
export async function reapLost(store: Store, lease: number): Promise<Occurrence[]> {
  const died = encodeEnding(
    lost('instance_died', 'its instance died or lost touch before recording an outcome'),
  );
  const overran = encodeEnding(
    lost('instance_died', 'its instance recorded no outcome, long after the timeout'),
  );
  const unreported = encodeEnding(
    lost('no_report', 'there is no report from its receiver, and the time for one has passed'),
  );
  return decode(await store.run(reapScript, { lease, limit: MOST_REAPED, died, overran, unreported }));
}

const holdings = z.object({
  instance: z.string(),
  /** The last claim whose answers the instance has acted on. */
  sequence: z.int(),
  /** By id, what each running occurrence holds. */
  running: z.record(z.string(), z.object({ deadline: z.int(), limits: z.array(z.string()).optional() })),
  /** Ids whose outcomes are on their way to the store. */
  unsettled: z.array(z.string()),
});

export type Holdings = z.infer<typeof holdings>;

export const reconcileScript = new Script({
  module: 'leases.reconcile',
  access: 'upkeep',
  input: holdings.extend({ ending: encodedEnding }),
  output: returns<Closed>(),
});

export async function reconcileHoldings(store: Store, inHand: Holdings): Promise<Occurrence[]> {
  return decode(await store.run(reconcileScript, { ...inHand, ending: encodeEnding(LOST_IN_RESET) }));
}

function decode(closed: Closed): Occurrence[] {
  return closed.map(([id, line]) => decodeRecord(id, line).occurrence);
}
