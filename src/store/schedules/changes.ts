import { z } from 'zod';
import { toIso } from '../../model/iso.ts';
import type { Page, PageQuery } from '../../model/page.ts';
import type { Change } from '../../model/schedule.ts';
import type { ScheduleRow } from '../format/schedule.ts';
import { loadSchedules } from './load.ts';
import { scanPage } from '../redis/range.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export const changesScript = new Script({
  module: 'schedules.changes',
  access: 'read',
  input: z.object({ name: z.string(), before: z.int().optional(), limit: z.int() }),
  output: returns<[first: number, lines: string[]]>(),
});

/** A schedule that was never changed has no list of changes, which saves a key. Its creation is built from its row. */
export function creationOf({ definition, source, revision, updatedBy, updatedAt }: ScheduleRow): Change {
  return { type: 'created', revision, by: updatedBy, at: toIso(updatedAt), definition, source };
}

/** Newest first. */
export async function readChanges(store: Store, name: string, query: PageQuery): Promise<Page<Change>> {
  const [entry] = (await loadSchedules(store, [name])).entries;
  if (entry?.row && entry.state?.version === 1) return { items: [creationOf(entry.row)], nextCursor: null };
  return scanPage(query, async (after, limit) => {
    const before = after === undefined ? undefined : Number.parseInt(after, 10) || 0;
    const [first, lines] = await store.run(changesScript, { name, before, limit });
    return lines
      .map((line, index): [string, Change] => [String(first + index), JSON.parse(line) as Change])
      .toReversed();
  });
}
