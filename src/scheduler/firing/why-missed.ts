import type { Action } from '../../actions/kinds.ts';
import { SECOND } from '../../model/duration.ts';
import type { InstanceInfo } from '../../store/leases/lease.ts';
import type { WhyMissed } from '../decide.ts';
import { whyUnserved } from '../obstacles.ts';

/** What instances tell each other can be this old. */
const NEWS_DELAY = 2 * SECOND;

/** Explains a missed start from what the live instances say of themselves. */
export function whyMissedAmong({
  instances,
  hasQuorum,
}: {
  instances: InstanceInfo[];
  hasQuorum: boolean;
}): WhyMissed {
  return ({ definition: { pool, action } }, { dueAt, closesAt }) => {
    const serving = instances.filter(
      ({ pools, servingSince }) => pools.includes(pool) && servingSince < closesAt,
    );
    if (serving.length === 0)
      return `no instance was serving the pool "${pool}": cronce was not running there, or could not reach Redis`;
    const unserved = whyUnserved(pool, action as Action, serving);
    if (unserved) return unserved;
    if (!hasQuorum) return 'too few of the replicas of Redis were connected to confirm a claim';
    if (serving.some(({ fullAt = 0 }) => fullAt >= dueAt - NEWS_DELAY)) {
      return 'there was no room: too many actions were running (see --concurrency)';
    }
    return 'no instance claimed it in time: they were overloaded or stalled, or Redis was full';
  };
}
