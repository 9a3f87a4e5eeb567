import type { Effect, FailureClass } from '../../model/failure.ts';
import { scheduledId } from '../../model/occurrence-id.ts';
import { isUnresolved, type Occurrence, type Outcome, type Trigger } from '../../model/occurrence.ts';
import { type Page, type PageQuery, pagesOf } from '../../model/page.ts';
import { CATEGORIES, type Category, UNRESOLVED_CATEGORIES } from '../format/category.ts';
import { stamp, STAMP_LENGTH, STRETCH_LENGTHS } from '../format/lines.ts';
import type { StoredRecord } from '../format/record.ts';
import { type Range, readRange, scanPage } from '../redis/range.ts';
import { findRecord, readRecords } from './records.ts';
import type { Store } from '../store.ts';

export interface HistoryQuery extends PageQuery {
  schedule?: string;
  tag?: string;
  outcome?: Outcome[];
  class?: FailureClass[];
  effect?: Effect;
  trigger?: Trigger;
  unresolved?: boolean;
  /** A stretch matches if it reaches into this span. */
  since?: number;
  until?: number;
}

/**
 * Every record is in one index for its category, one more for each tag, and its schedule's. So any filter is a
 * merge of a few ranges, or a scan of one schedule's history, which retention keeps short.
 */
export async function readHistory(store: Store, query: HistoryQuery): Promise<Page<Occurrence>> {
  const { schedule, since, until } = query;
  const keys = indexesFor(query);
  const min = since === undefined ? '-' : `[${stamp(since)}`;
  // A stretch is listed by its last instant, which may be later than `until`.
  const covering =
    schedule && until !== undefined ? await findRecord(store, scheduledId(schedule, until)) : undefined;
  const end = until === undefined ? undefined : stamp(Math.max(until, covering?.at ?? 0) + 1);

  const isFirstSight = firstSights(typeof query.cursor === 'string');
  return scanPage(query, async (after, limit) => {
    const members = await readRange(
      store,
      { keys, min, max: before(end, after), limit, reverse: true },
      schedule || until === undefined ? [] : stretchesAround(until, after),
    );
    const records = await readRecords(
      store,
      members.map((member) => `${schedule ?? ''}${member.slice(STAMP_LENGTH)}`),
    );
    return records.map((record, index) => [
      members[index]!,
      record && matches(record, query) && isFirstSight(members[index]!, record)
        ? record.occurrence
        : undefined,
    ]);
  });
}

function indexesFor(query: HistoryQuery): string[] {
  const { schedule, tag, unresolved } = query;
  const categories = (unresolved ? UNRESOLVED_CATEGORIES : CATEGORIES).filter((category) =>
    matchesCategory(category, query),
  );
  if (!schedule) return categories.map(({ key }) => (tag ? `${key}#${tag}` : key));
  if (unresolved) return [`unresolved:${schedule}`];
  return [`${categories.every((category) => category.class) ? 'failures' : 'history'}:${schedule}`];
}

/** The exclusive upper bound that leaves out all of these members. */
function before(...members: (string | undefined)[]): string {
  const [least] = members.filter((member) => member !== undefined).toSorted();
  return least === undefined ? '+' : `(${least}`;
}

/** The index ranges that list every stretch that may span an instant. */
function stretchesAround(instant: number, after: string | undefined): Range[] {
  return STRETCH_LENGTHS.map((length) => ({
    keys: [`stretches:${length}`],
    min: `[${stamp(instant + 1)}`,
    max: before(stamp(Math.min(instant + length + 1, 10 ** STAMP_LENGTH - 1)), after),
  }));
}

/**
 * Keeps a stretch from showing twice. A script that Redis aborted may have left a stray index entry, under an end that
 * the stretch never had. On a first page, an entry with an earlier end is accepted if the stretch has not shown yet,
 * since the stretch may simply have grown after the index was read.
 */
function firstSights(isLaterPage: boolean): (member: string, record: StoredRecord) => boolean {
  const seen = new Set<string>();
  return (member, { occurrence: { id, failure }, at }) => {
    const isStray = !member.startsWith(stamp(at)) && failure?.code !== 'corrupt';
    if (seen.has(id) || (isStray && (isLaterPage || member > stamp(at)))) return false;
    seen.add(id);
    return true;
  };
}

function matches({ occurrence, tags, at }: StoredRecord, query: HistoryQuery): boolean {
  const { trigger, outcome, failure, through, scheduledFor } = occurrence;
  const category = { trigger, outcome, class: failure?.class, effect: failure?.effect };
  return (
    matchesCategory(category, query) &&
    (!query.tag || tags.includes(query.tag)) &&
    (query.unresolved === undefined || query.unresolved === isUnresolved(occurrence)) &&
    (query.until === undefined || (through ? Date.parse(scheduledFor) : at) <= query.until)
  );
}

function matchesCategory(category: Category, query: HistoryQuery): boolean {
  return (
    (!query.trigger || category.trigger === query.trigger) &&
    (!query.outcome || query.outcome.includes(category.outcome)) &&
    (!query.class || (category.class !== undefined && query.class.includes(category.class))) &&
    (!query.effect || category.effect === query.effect)
  );
}

/** A schedule's records that are listed later than an instant, oldest first. */
export async function recordsAfter(store: Store, schedule: string, instant: number): Promise<StoredRecord[]> {
  const found = new Map<string, StoredRecord>();
  for (let min = `[${stamp(instant + 1)}`; ;) {
    const members = await readRange(store, {
      keys: [`history:${schedule}`],
      min,
      max: '+',
      limit: 1000,
      reverse: false,
    });
    if (members.length === 0) return [...found.values()];
    const records = await readRecords(
      store,
      members.map((member) => schedule + member.slice(STAMP_LENGTH)),
    );
    for (const record of records) if (record) found.set(record.occurrence.id, record);
    min = `(${members.at(-1)}`;
  }
}

/** Every record that matches, newest first, a page at a time. */
export function allHistory(
  store: Store,
  filter: Omit<HistoryQuery, keyof PageQuery>,
  limit = 500,
): AsyncGenerator<Occurrence[]> {
  return pagesOf((page) => readHistory(store, { ...filter, ...page }), limit);
}
