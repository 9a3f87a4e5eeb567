import { z } from 'zod';
import type { Page, PageQuery } from '../../model/page.ts';
import { type Refusal, refuseFields } from '../../model/refusal.ts';
import { returns, Script } from './script.ts';
import type { Store } from '../store.ts';

/** How many entries one request may look through before it returns a short page and a cursor. */
const SCAN_LIMIT = 10_000;

const range = z.object({
  keys: z.array(z.string()),
  /** Bounds as ZRANGE BYLEX takes them. */
  min: z.string(),
  max: z.string(),
});

export type Range = z.infer<typeof range>;

export const rangeScript = new Script({
  module: 'redis.range',
  access: 'read',
  input: z.object({ ranges: z.array(range), limit: z.int(), reverse: z.boolean() }),
  output: returns<string[][]>(),
});

/** The first members of several indexes taken as one. */
export async function readRange(
  store: Store,
  { limit, reverse, ...first }: Range & { limit: number; reverse: boolean },
  others: Range[] = [],
): Promise<string[]> {
  const found = await store.run(rangeScript, { ranges: [first, ...others], limit, reverse });
  const lists = found.filter((list) => list.length > 0);
  if (lists.length <= 1) return lists[0] ?? [];
  const merged = lists.flat().toSorted();
  return (reverse ? merged.toReversed() : merged).slice(0, limit);
}

/** Fills a page from an index whose entries may not all match. `read` gives the entries after a position. */
export async function scanPage<Item>(
  query: PageQuery,
  read: (after: string | undefined, count: number) => Promise<[position: string, item: Item | undefined][]>,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let position = typeof query.cursor === 'string' ? decodeCursor(query.cursor) : undefined;
  for (let scanned = 0, count = query.limit + 1; scanned < SCAN_LIMIT; count = Math.min(count * 4, 1001)) {
    const entries = await read(position, count);
    for (const [next, item] of entries) {
      if (item !== undefined && items.length === query.limit)
        return { items, nextCursor: encodeCursor(position!) };
      if (item !== undefined) items.push(item);
      position = next;
    }
    if (entries.length < count) return { items, nextCursor: null };
    scanned += count;
  }
  return { items, nextCursor: encodeCursor(position!) };
}

function encodeCursor(position: string): string {
  return Buffer.from(`>${position}`).toString('base64url');
}

function decodeCursor(cursor: string): string {
  const text = Buffer.from(cursor, 'base64url').toString();
  if (text.startsWith('>')) return text.slice(1);
  throw badCursor();
}

export function badCursor(): Refusal {
  return refuseFields([{ field: 'cursor', message: 'must be the nextCursor of an earlier page' }]);
}

/** A page of items that are all at hand, in the order of their names. */
export function pageByName<Item extends { name: string }>(
  page: Parameters<typeof scanPage>[0],
  all: Item[],
): Promise<Page<Item>> {
  return scanPage(page, async (after = '', count) =>
    all
      .filter(({ name }) => name > after)
      .slice(0, count)
      .map((item) => [item.name, item]),
  );
}
