import { z } from 'zod';
import { portionsOf } from '../../model/portions.ts';
import type { Page, PageQuery } from '../../model/page.ts';
import { type Health, pauseAt } from '../../model/schedule.ts';
import type { StoredSchedule } from '../format/schedule.ts';
import { searchWords, wordsOf } from '../format/terms.ts';
import { isLive, loadSchedules } from './load.ts';
import { readRange, scanPage } from '../redis/range.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export interface CatalogQuery extends PageQuery {
  tag?: string;
  health?: Health;
  source?: string;
  paused?: boolean;
  finished?: boolean;
  /** Each of its words must begin a word of the name or the description. */
  search?: string;
}

/** Sorts after any text in Redis's byte order. */
const END = '\u{10FFFF}';

export const countTermsScript = new Script({
  module: 'schedules.count-terms',
  access: 'read',
  input: z.object({ ranges: z.array(z.object({ min: z.string(), max: z.string() })) }),
  output: returns<number[]>(),
});

/** Walks the rarest of the query's terms, and checks the others on each schedule. */
export async function readCatalog(store: Store, query: CatalogQuery): Promise<Page<StoredSchedule>> {
  const words = wordsOf(query.search ?? '');
  const exact = (['tag', 'health', 'source'] as const).flatMap((key) =>
    query[key] ? [`${key}:${query[key]}\t`] : [],
  );
  const prefixes = [...exact, ...words.map((word) => `word:${word}`)];
  const ranges = prefixes.map(rangeOf);
  const counts = ranges.length > 1 ? await store.run(countTermsScript, { ranges }) : [0];
  const rarest = counts.indexOf(Math.min(...counts));

  return scanPage(query, async (after, limit) => {
    // A position begins with the term's number, so later pages walk the same term even if the counts change.
    const [, term = String(rarest), from] = /^(\d+) (.*)$/s.exec(after ?? '') ?? [];
    const prefix = prefixes[Number(term)] ?? 'all\t';
    const members = await readMembers(store, prefix, from, limit);
    const { entries, now } = await loadSchedules(store, members.map(nameIn));
    return entries.map((entry, index) => {
      const member = members[index]!;
      const wanted =
        isLive(entry) && matches(entry, query, { words, now }) && isFirstListing(entry, prefix, member);
      return [`${term} ${member}`, wanted ? entry : undefined];
    });
  });
}

const MOST_TAGS = 24;

export const tagsScript = new Script({
  module: 'schedules.tags',
  access: 'read',
  input: z.object({ limit: z.int() }),
  output: returns<string[]>(),
});

export function readTags(store: Store): Promise<string[]> {
  return store.run(tagsScript, { limit: MOST_TAGS });
}

/** How many schedules have each of some terms. */
export async function countTerms(store: Store, terms: string[]): Promise<number[]> {
  const counts: number[] = [];
  for (const portion of portionsOf(terms, 2000))
    counts.push(
      ...(await store.run(countTermsScript, { ranges: portion.map((term) => rangeOf(`${term}\t`)) })),
    );
  return counts;
}

/** The names of all the schedules that a source owns. */
export function namesInSource(store: Store, source: string): Promise<string[]> {
  return namesWithTerm(store, `source:${source}`);
}

export async function namesWithTerm(store: Store, term: string): Promise<string[]> {
  const members: string[] = [];
  for (;;) {
    const page = await readMembers(store, `${term}\t`, members.at(-1), 5000);
    if (page.length === 0) return members.map(nameIn);
    members.push(...page);
  }
}

function readMembers(
  store: Store,
  prefix: string,
  after: string | undefined,
  limit: number,
): Promise<string[]> {
  const { min, max } = rangeOf(prefix);
  return readRange(store, { keys: ['catalog'], min: after ? `(${after}` : min, max, limit, reverse: false });
}

function rangeOf(prefix: string): { min: string; max: string } {
  return { min: `[${prefix}`, max: `(${prefix}${END}` };
}

function nameIn(member: string): string {
  return member.slice(member.lastIndexOf('\t') + 1);
}

function matches(
  { row, state }: StoredSchedule,
  { tag, health, source, paused, finished }: CatalogQuery,
  { words, now }: { words: string[]; now: number },
): boolean {
  return (
    (!tag || row.definition.tags.includes(tag)) &&
    (!health || state.health === health) &&
    (!source || row.source === source) &&
    (paused === undefined || paused === (pauseAt(row.pauses, now) !== undefined)) &&
    (finished === undefined || finished === (row.definition.enabled && !state.cursor)) &&
    words.every((word) => searchWords(row).some((own) => own.startsWith(word)))
  );
}

/** A schedule with two words that match the prefix is listed twice in the range. Only the first listing counts. */
function isFirstListing({ row }: StoredSchedule, prefix: string, member: string): boolean {
  if (!prefix.startsWith('word:')) return true;
  const first = searchWords(row).find((word) => `word:${word}`.startsWith(prefix));
  return member.startsWith(`word:${first}\t`);
}
