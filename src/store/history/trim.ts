import { z } from 'zod';
import { parseDuration } from '../../model/duration.ts';
import { isFinished } from '../../model/occurrence.ts';
import { DEFAULT_RETENTION } from '../../model/schedule.ts';
import { LONGEST_PERIOD, periodOf } from '../../timing/period.ts';
import { CATEGORIES } from '../format/category.ts';
import type { StoredSchedule } from '../format/schedule.ts';
import { termsOf } from '../format/terms.ts';
import { readRange } from '../redis/range.ts';
import { returns, Script } from '../redis/script.ts';
import { isLive, loadSchedules } from '../schedules/load.ts';
import type { Store } from '../store.ts';

/** How many schedules or records one script handles: a few milliseconds of Redis's time. */
const PORTION = 500;

export const trimScript = new Script({
  module: 'history.trim',
  access: 'upkeep',
  input: z.object({ limit: z.int() }),
  output: returns<[more: 0 | 1, weight: number, ended: string[]]>(),
});

export const expireScript = new Script({
  module: 'history.expire',
  access: 'upkeep',
  input: z.object({
    schedules: z.array(
      z.object({
        name: z.string(),
        version: z.int(),
        terms: z.array(z.string()),
        laterAt: z.int().optional(),
      }),
    ),
  }),
  output: returns(),
});

/** Applies retention to a portion of the schedules. `weight` is the count of records plus kilobytes of output. */
export async function trimSchedules(store: Store): Promise<{ more: boolean; weight: number }> {
  const [more, weight, ended] = await store.run(trimScript, { limit: PORTION });
  if (ended.length > 0) await expire(store, ended);
  return { more: more === 1, weight };
}

async function expire(store: Store, names: string[]): Promise<void> {
  const { now, entries } = await loadSchedules(store, names);
  const schedules = entries.filter(isLive).map(({ name, row, state }) => {
    const { enabled, retention } = row.definition;
    // A schedule that had already ended when it was last defined is kept for its retention age from that time.
    const age = state.highest < row.updatedAt ? parseDuration(retention?.age ?? DEFAULT_RETENTION.age) : 0;
    const keptUntil = Math.max(age && row.updatedAt + age, periodNeededUntil({ row, state }));
    const laterAt = keptUntil > now ? keptUntil : undefined;
    return { name, version: state.version, terms: termsOf(row), laterAt: enabled ? laterAt : 0 };
  });
  await store.run(expireScript, { schedules });
}

/** Until when to keep a schedule, so that a new timing under the same name can tell which period has already run. */
function periodNeededUntil({ row, state }: StoredSchedule): number {
  return periodOf(row.definition) || row.retimed?.ran.length ? state.highest + LONGEST_PERIOD : 0;
}

export const evictScript = new Script({
  module: 'history.evict',
  access: 'upkeep',
  input: z.object({
    members: z.array(z.string()),
    keys: z.array(z.string()),
    excess: z.int(),
    precious: z.boolean(),
    ended: z.array(z.string()).optional(),
  }),
  output: returns<[looked: number, left: number, idle: string[]]>(),
});

/** Which records the cap may take. */
export interface Tier {
  successes: boolean;
  precious: boolean;
}

/**
 * Evicts from a portion of a tier's oldest records. Returns the excess that is `left`, and where to go on, if at all.
 */
export async function evictOldest(
  store: Store,
  { successes, precious }: Tier,
  { excess, after }: { excess: number; after?: string },
): Promise<{ after?: string; left: number }> {
  const keys = CATEGORIES.filter(
    ({ outcome }) => isFinished(outcome) && (outcome === 'succeeded') === successes,
  ).map(({ key }) => key);
  const members = await readRange(store, {
    keys,
    min: after ? `(${after}` : '-',
    max: '+',
    limit: PORTION,
    reverse: false,
  });
  if (members.length === 0) return { left: excess };
  const input = { members, excess, keys, precious };
  const first = await store.run(evictScript, input);
  const idle = first[2];
  const [looked, left] =
    idle.length > 0
      ? await store.run(evictScript, { ...input, ended: await endedAmong(store, idle) })
      : first;
  // New records keep coming, so a walk that waited for an empty portion might never end.
  const isEnd = members.length < PORTION && looked === members.length;
  return { after: isEnd ? undefined : members[looked - 1], left };
}

/** Of some schedules with no cursor, the ones that have ended. Eviction need not spare their latest records. */
async function endedAmong(store: Store, names: string[]): Promise<string[]> {
  const { now, entries } = await loadSchedules(store, names);
  return entries
    .filter((entry) => !isLive(entry) || (entry.row.definition.enabled && periodNeededUntil(entry) <= now))
    .map(({ name }) => name);
}
