import { z } from 'zod';
import { SECOND } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';
import { type Outcome, OUTCOMES } from '../../model/occurrence.ts';
import { type Health, HEALTHS } from '../../model/schedule.ts';
import { CATEGORIES, type Category, UNRESOLVED_CATEGORIES } from '../format/category.ts';
import type { META } from '../format/meta.ts';
import { decodeInstances, type InstanceInfo } from '../leases/lease.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

/** `format/meta.ts` explains these. */
type Condition = Pick<
  typeof META,
  'replicas' | 'resetAt' | 'writtenAt' | 'cutAt' | 'requeuedAt' | 'requeued'
> & {
  /** How many occurrences wait at a gate. */
  waiting: number;
  quorum: number;
  hasQuorum: boolean;
  inRollCall: boolean;
};

export interface Totals extends Condition {
  now: number;
  instances: InstanceInfo[];
  pools: { name: string; members: number; overdue: number }[];
  schedules: Record<Health, number>;
  /** Stored records; a stretch counts once. */
  records: Record<Outcome, number>;
  /** Occurrences, for each category that has any. */
  unresolved: (Required<Omit<Category, 'trigger'>> & { count: number })[];
  endingCalendars: { name: string; through: string }[];
  unreadable: string[];
}

export const totalsScript = new Script({
  module: 'history.totals',
  access: 'read',
  input: z.object({
    healths: z.array(z.string()),
    categories: z.array(z.string()),
    unresolved: z.array(z.string()),
    overdueAfter: z.int(),
  }),
  output:
    returns<
      [
        now: number,
        instances: string[],
        pools: [name: string, members: number, overdue: number][],
        healths: number[],
        categories: number[],
        unresolved: number[],
        ending: [name: string, lastDayAt: number][],
        unreadable: string[],
        condition: string,
      ]
    >(),
});

export async function readTotals(store: Store): Promise<Totals> {
  const input = {
    healths: [...HEALTHS],
    categories: CATEGORIES.map(({ key }) => key),
    unresolved: UNRESOLVED_CATEGORIES.map(({ key }) => key),
    overdueAfter: SECOND,
  };
  const [now, instances, pools, healths, categories, unresolved, ending, unreadable, condition] =
    await store.run(totalsScript, input);
  const records = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as Totals['records'];
  for (const [index, { outcome }] of CATEGORIES.entries()) records[outcome] += categories[index]!;
  return {
    now,
    instances: decodeInstances(instances),
    pools: pools
      .map(([name, members, overdue]) => ({ name, members, overdue }))
      .filter(({ members }) => members > 0),
    schedules: Object.fromEntries(
      HEALTHS.map((health, index) => [health, healths[index]]),
    ) as Totals['schedules'],
    records,
    unresolved: UNRESOLVED_CATEGORIES.map((category, index) => ({
      outcome: category.outcome,
      class: category.class!,
      effect: category.effect!,
      count: unresolved[index]!,
    })).filter(({ count }) => count > 0),
    endingCalendars: ending.map(([name, at]) => ({ name, through: toIso(at).slice(0, 10) })),
    unreadable: unreadable.toSorted(),
    ...(JSON.parse(condition) as Condition),
  };
}
