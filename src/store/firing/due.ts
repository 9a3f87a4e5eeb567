import { z } from 'zod';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export interface Batch {
  /** Names of schedules, and ids of manual runs. */
  members: string[];
  /** The last of their due times. A schedule that is due later has moved on since it was planned. */
  through: number;
}

export const planScript = new Script({
  module: 'firing.plan',
  access: 'write',
  input: z.object({ pool: z.string(), lookahead: z.int(), limit: z.int() }),
  output: returns<string[]>(),
});

export async function planBatches(
  store: Store,
  options: { pool: string; lookahead: number; size: number; most: number },
): Promise<Batch[]> {
  const { pool, lookahead, size, most } = options;
  const scored = await store.run(planScript, { pool, lookahead, limit: size * most });
  const batches: Batch[] = [];
  for (let first = 0; first < scored.length; first += 2 * size) {
    const part = scored.slice(first, first + 2 * size);
    batches.push({ members: part.filter((_, index) => index % 2 === 0), through: Number(part.at(-1)) });
  }
  return batches;
}

export const handBackScript = new Script({
  module: 'firing.hand-back',
  access: 'upkeep',
  input: z.object({ pool: z.string(), members: z.array(z.string()) }),
  output: returns(),
});

export const overdueScript = new Script({
  module: 'firing.overdue',
  access: 'upkeep',
  input: z.object({ after: z.int(), limit: z.int(), round: z.int() }),
  output: returns<[pool: string, members: string[]][]>(),
});

export const setAsideScript = new Script({
  module: 'firing.set-aside',
  access: 'upkeep',
  input: z.object({
    pool: z.string(),
    member: z.string(),
    version: z.int(),
    corrupt: z.boolean().optional(),
    stray: z.boolean().optional(),
  }),
  output: returns(),
});

export const findUnqueuedScript = new Script({
  module: 'firing.find-unqueued',
  access: 'read',
  input: z.object({ cursor: z.string(), limit: z.int() }),
  output: returns<[cursor: string, members: string[]]>(),
});

const unqueued = z.object({
  member: z.string(),
  pool: z.string(),
  dueAt: z.int(),
  /** Both are absent for a manual run. */
  version: z.int().optional(),
  cursor: z.int().optional(),
});

export const requeueScript = new Script({
  module: 'firing.requeue',
  access: 'upkeep',
  input: z.object({ members: z.array(unqueued) }),
  output: returns<string[]>(),
});
