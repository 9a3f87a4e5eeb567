import { endingInWords } from '../../model/calendar.ts';
import { DAY, HOUR } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';
import { amount } from '../../model/words.ts';
import { VERSION } from '../../process/version.ts';
import { FORMAT_VERSION } from '../../store/format/meta.ts';
import type { InstanceInfo } from '../../store/leases/lease.ts';
import { type Owed, surveyOutboxes } from '../../store/alerts/outbox.ts';
import { FULL } from '../../store/redis/errors.ts';
import { readServerInfo, type ServerInfo } from '../../store/redis/server-info.ts';
import type { Store } from '../../store/store.ts';
import { readTotals, type Totals } from '../../store/history/totals.ts';
import { ZONE_DATA } from '../../timing/zone.ts';
import { isAhead, storeObstacle } from '../store-obstacle.ts';

export interface Status {
  version: string;
  /** The release of the IANA database that this process has. */
  zoneData: string;
  now: string;
  /** Whatever stops schedules from firing or people from hearing, in sentences. Empty when all is well. */
  problems: string[];
  instances: (Omit<InstanceInfo, 'startedAt' | 'servingSince' | 'fullAt'> & { startedAt: string })[];
  unservedPools: string[];
  totals: {
    schedules: number;
    health: Totals['schedules'];
    occurrences: Totals['records'];
    overdue: number;
    waiting: number;
    /** Occurrences that a person still has to deal with. */
    unresolved: number;
    unresolvedByCause: Totals['unresolved'];
  };
  alerts: { channels: string[]; smtp: boolean; owed: (Omit<Owed, 'since'> & { since: string })[] };
  store: ServerInfo & {
    format: number;
    replicas: number;
    lastResetAt: string | null;
    /** False if Redis did not answer. Then everything but `problems` is as it was last read. */
    reachable: boolean;
    /** The store was written under a clock that was ahead, and needs a rewind. */
    ahead: boolean;
  };
}

export async function readStatus(store: Store): Promise<Status> {
  const [totals, server, { channels, owed }] = await Promise.all([
    readTotals(store),
    readServerInfo(store),
    surveyOutboxes(store),
  ]);
  const unserved = unservedPools(totals);
  return {
    version: VERSION,
    zoneData: ZONE_DATA,
    now: toIso(totals.now),
    problems: [
      ...unserved.map(
        (pool) =>
          `no instance serves the pool "${pool}", so its schedules are missed; start one with --pools ${pool}`,
      ),
      ...totals.unreadable.map(
        (name) =>
          `what is stored for "${name}" cannot be read, so it does not fire; see the log, and register it again`,
      ),
      ...storeProblems(store, server, totals),
      ...zoneDataProblems(totals),
      ...totals.endingCalendars.map((calendar) => endingInWords(calendar, totals.now)),
      ...owed.flatMap(({ channel, count, error }) =>
        error
          ? [
              `${amount(count, 'notice')} for ${channel} could not be delivered, and will be tried again: ${error}`,
            ]
          : [],
      ),
    ],
    instances: totals.instances.map(({ servingSince: _since, fullAt: _full, ...info }) => ({
      ...info,
      startedAt: toIso(info.startedAt),
    })),
    unservedPools: unserved,
    alerts: {
      channels: channels.filter((channel) => channel !== 'smtp').toSorted(),
      smtp: channels.includes('smtp'),
      owed: owed.map((outbox) => ({ ...outbox, since: toIso(outbox.since) })),
    },
    totals: {
      schedules: sum(Object.values(totals.schedules)),
      health: totals.schedules,
      occurrences: totals.records,
      waiting: totals.waiting,
      unresolved: sum(totals.unresolved.map(({ count }) => count)),
      unresolvedByCause: totals.unresolved,
      overdue: sum(totals.pools.map(({ overdue }) => overdue)),
    },
    store: {
      ...server,
      format: FORMAT_VERSION,
      replicas: totals.replicas,
      reachable: true,
      ahead: isAhead(totals),
      lastResetAt: totals.resetAt ? toIso(totals.resetAt) : null,
    },
  };
}

export function unservedPools({ instances, pools }: Totals): string[] {
  const served = new Set(instances.flatMap((instance) => (instance.draining ? [] : instance.pools)));
  return pools
    .map(({ name }) => name)
    .filter((pool) => !served.has(pool))
    .toSorted();
}

function zoneDataProblems({ instances }: Totals): string[] {
  const versions = [...new Set([ZONE_DATA, ...instances.map(({ zoneData }) => zoneData)])].toSorted();
  if (versions.length === 1) return [];
  return [
    `the instances have different zone data (${versions.join(' and ')}), so they may disagree about the hour; give them all the newest`,
  ];
}

function storeProblems(
  { address }: Store,
  { maxMemory, usedMemory, evictionPolicy }: ServerInfo,
  totals: Totals,
): string[] {
  const { now, cutAt, requeuedAt, requeued } = totals;
  return [
    storeObstacle(totals),
    maxMemory > 0 && usedMemory >= maxMemory && `Redis at ${address.label} ${FULL}`,
    evictionPolicy !== 'noeviction' &&
      `Redis may evict keys (maxmemory-policy ${evictionPolicy}); set it to noeviction`,
    now - cutAt < DAY &&
      `the store is at its cap, and since ${toIso(cutAt)} has had to drop unresolved occurrences, or records under a schedule's own retention; raise --max-records`,
    now - requeuedAt < HOUR &&
      `${amount(requeued, 'schedule')} had dropped out of the queue, and at ${toIso(requeuedAt)} the last was put back; history shows what was missed, and the log has the names`,
  ].filter((problem) => typeof problem === 'string');
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
