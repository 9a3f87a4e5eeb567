import { z } from 'zod';
import { scheduledId } from '../../model/occurrence-id.ts';
import { TRIGGERS } from '../../model/occurrence.ts';
import { LOST_IN_RESET } from '../../model/verdicts.ts';
import type { Stretch } from '../../timing/stretch.ts';
import { encodedMove } from '../format/move.ts';
import { encodedEnding, encodeEnding, type Origin, type StoredRecord } from '../format/record.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

/** A claim that is missing from the store, as its claimant remembers it. */
export interface MissingClaim {
  id: string;
  name: string;
  at: number;
  revision: number;
  tags: string[];
  /** Of a manual run. */
  origin?: Origin;
  resolves?: number;
  instance: string;
  sequence: number;
}

export const restoreScript = new Script({
  module: 'leases.restore',
  access: 'upkeep',
  input: z.object({
    claim: encodedMove.pick({ revision: true, tags: true, origin: true }).extend({
      id: z.string(),
      name: z.string(),
      trigger: z.enum(TRIGGERS),
      at: z.int(),
      original: z.string().optional(),
      resolves: z.int().optional(),
      token: z.string(),
    }),
    covering: z.object({ id: z.string(), at: z.int() }).optional(),
    parts: z.array(encodedMove.pick({ suffix: true, through: true, count: true })),
    highest: z.int(),
    ending: encodedEnding,
  }),
  output: returns<0 | 1>(),
});

export async function restoreClaim(
  store: Store,
  { id, name, at, revision, tags, origin, resolves, instance, sequence }: MissingClaim,
  { covering, parts, highest }: { covering?: StoredRecord; parts: Stretch[]; highest: number },
): Promise<void> {
  await store.run(restoreScript, {
    claim: {
      id,
      name,
      trigger: origin ? 'manual' : 'schedule',
      at,
      revision,
      tags: tags.join(','),
      origin: origin && JSON.stringify(origin),
      original: origin?.for,
      resolves,
      token: `${instance}:${sequence}`,
    },
    covering: covering && { id: covering.occurrence.id, at: covering.at },
    parts: parts.map(({ from, through, count }) => ({
      suffix: scheduledId('', from),
      through,
      count: count ?? 0,
    })),
    highest,
    ending: encodeEnding(LOST_IN_RESET),
  });
}
