import { type Ending, type Occurrence, type Unsuccessful, UNSUCCESSFUL } from './occurrence.ts';
import type { Page } from './page.ts';

/** How an ending counts for its schedule's health. `store/lua/health.lua` acts on it. */
export const SEVERITIES = ['good', 'none', 'mild', 'bad'] as const;
export type Severity = (typeof SEVERITIES)[number];

export function severityOf({ outcome, failure }: Ending | Occurrence): Severity {
  if (!failure) return 'good';
  if (outcome === 'skipped') return failure.code === 'overlap' ? 'mild' : 'none';
  // This would recur: a file that still lists an old one-off schedule registers it again after each expiry.
  if (outcome === 'lost' && failure.code === 'expired') return 'none';
  if (outcome === 'cancelled' && failure.code !== 'shutdown') return 'none';
  const harmless = outcome !== 'missed' && failure.class === 'transient' && failure.effect === 'none';
  return harmless ? 'mild' : 'bad';
}

/** Whether a scheduled occurrence with this ending needs attention. One that a person paused or cancelled does not. */
export function needsResolving(ending: Ending | Occurrence): boolean {
  if (ending.failure?.code === 'changed') return ending.result?.movedTo === undefined;
  return ['mild', 'bad'].includes(severityOf(ending));
}

type History = (query: {
  schedule: string;
  outcome: Unsuccessful[];
  limit: number;
}) => Promise<Page<Occurrence>>;

/** The newest occurrence that counted against a schedule's health, or else the newest that was cancelled. */
export async function lastFailureOf(schedule: string, history: History): Promise<Occurrence | undefined> {
  const newest = async (outcome: Unsuccessful[]): Promise<Occurrence | undefined> => {
    const { items } = await history({ schedule, outcome, limit: 20 });
    return (
      items.find((item) => severityOf(item) !== 'none') ?? items.find((item) => item.outcome === 'cancelled')
    );
  };
  // A long run of harmless skips may fill the first page, so the second search leaves skips out.
  return (await newest([...UNSUCCESSFUL])) ?? newest(UNSUCCESSFUL.filter((outcome) => outcome !== 'skipped'));
}
