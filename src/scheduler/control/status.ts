import { toIso } from '../../model/occurrence.ts';
import { VERSION } from '../../process/version.ts';
import { FORMAT_VERSION } from '../../store/format/version.ts';
import type { InstanceInfo } from '../../store/lease.ts';
import { readServerInfo, type ServerInfo } from '../../store/server-info.ts';
import type { Store } from '../../store/store.ts';
import { readTotals, type Totals } from '../../store/totals.ts';
import { lackingReplicas } from '../firing/presence.ts';

export interface Status {
  version: string;
  now: string;
  /** Whatever stops schedules from firing, in sentences. Empty when all is well. */
  problems: string[];
  instances: (Omit<InstanceInfo, 'startedAt' | 'servingSince' | 'fullAt'> & { startedAt: string })[];
  unservedPools: string[];
  totals: {
    schedules: number;
    health: Totals['schedules'];
    occurrences: Totals['records'];
    overdue: number;
  };
  store: ServerInfo & { format: number; replicas: number; lastResetAt: string | null };
}

export async function readStatus(store: Store): Promise<Status> {
  const [totals, server] = await Promise.all([readTotals(store), readServerInfo(store)]);
  const serving = new Set(totals.instances.flatMap(({ pools, draining }) => (draining ? [] : pools)));
  const unservedPools = totals.pools
    .map(({ name }) => name)
    .filter((pool) => !serving.has(pool))
    .toSorted();
  return {
    version: VERSION,
    now: toIso(totals.now),
    problems: [
      ...unservedPools.map(
        (pool) =>
          `no instance serves the pool "${pool}", so its schedules are missed; start one with --pools ${pool}`,
      ),
      ...totals.unreadable.map(
        (name) => `what is stored for "${name}" cannot be read, so it does not fire; register it again`,
      ),
      ...storeProblems(server, totals.replicas),
    ],
    instances: totals.instances.map(({ servingSince: _since, fullAt: _full, ...info }) => ({
      ...info,
      startedAt: toIso(info.startedAt),
    })),
    unservedPools,
    totals: {
      schedules: sum(Object.values(totals.schedules)),
      health: totals.schedules,
      occurrences: totals.records,
      overdue: sum(totals.pools.map(({ overdue }) => overdue)),
    },
    store: {
      ...server,
      format: FORMAT_VERSION,
      replicas: totals.replicas,
      lastResetAt: totals.resetAt ? toIso(totals.resetAt) : null,
    },
  };
}

function storeProblems(
  { maxMemory, usedMemory, evictionPolicy, replicasOnline }: ServerInfo,
  replicas: number,
): string[] {
  const quorum = Math.ceil(replicas / 2);
  return [
    maxMemory > 0 &&
      usedMemory >= maxMemory &&
      'Redis is full, so nothing can start; raise its maxmemory, or lower --max-records',
    evictionPolicy !== 'noeviction' &&
      `Redis may evict keys (maxmemory-policy ${evictionPolicy}); set it to noeviction`,
    replicasOnline < quorum && lackingReplicas(quorum),
  ].filter((problem) => problem !== false);
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
