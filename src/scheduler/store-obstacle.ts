import { MINUTE } from '../model/duration.ts';
import { toIso } from '../model/iso.ts';

export interface StoreCondition {
  now: number;
  writtenAt: number;
  quorum: number;
  hasQuorum: boolean;
  inRollCall: boolean;
}

/** Whether the store was written under a clock that has since gone back by more than a correction would. */
export function isAhead({ now, writtenAt }: Pick<StoreCondition, 'now' | 'writtenAt'>): boolean {
  return writtenAt > now + MINUTE;
}

/** What stops firing on every instance, although Redis answers. */
export function storeObstacle(condition: StoreCondition): string | undefined {
  const { quorum, hasQuorum, inRollCall, writtenAt } = condition;
  if (!hasQuorum)
    return `nothing can start until ${quorum} of the replicas of Redis ${quorum === 1 ? 'is' : 'are'} connected to confirm claims; if they are gone for good, start cronce with --replicas and their new number`;
  if (isAhead(condition))
    return `the store is ahead of Redis's clock: it was written at ${toIso(writtenAt)}, and schedules do not fire until then. Correct the clock if it is wrong now, or else run "cronce rewind"`;
  if (inRollCall)
    return 'Redis restarted or failed over, and nothing starts until every instance confirms that no write was lost';
  return undefined;
}
