import type { z } from 'zod';
import type { Caller } from '../../model/access.ts';
import { toIso } from '../../model/iso.ts';
import { LIMITS } from '../../model/limits.ts';
import { instantOf } from '../../model/occurrence-id.ts';
import { MOST_COUNTED, type Occurrence, type Span, spanOf } from '../../model/occurrence.ts';
import { Refusal } from '../../model/refusal.ts';
import { resolutionInWords } from '../../model/words.ts';
import { portionsOf } from '../../model/portions.ts';
import { allHistory } from '../../store/history/history.ts';
import { type Acknowledged, writeAcknowledgements } from '../../store/recovery/resolutions.ts';
import { loadSchedules } from '../../store/schedules/load.ts';
import type { Store } from '../../store/store.ts';
import { requireKnown, requireRecord } from './lookup.ts';
import { operableAmong, requireOperable } from './permissions.ts';
import { type ackAllRequest, spanIn } from './requests.ts';
import { Stretches } from './stretches.ts';

/** How many records, or instants of a stretch, one script resolves. */
const PORTION = 250;

export interface Acknowledgement {
  /** How many occurrences were resolved, or would be. */
  count: number;
  /** Send this with the request that follows a dry run. */
  seen: string;
}

export async function stretchesOf(store: Store, name: string): Promise<Stretches> {
  return new Stretches(store, (await loadSchedules(store, [name])).entries[0]!.row);
}

/** Resolves one occurrence. In a stretch, that is the one at the id's own instant. */
export async function acknowledge(
  store: Store,
  id: string,
  asker: { by: string; note?: string },
): Promise<void> {
  for (;;) {
    const { occurrence: record } = await requireRecord(store, id);
    const instant = instantOf(id);
    if (instant === undefined)
      throw new Refusal('conflict', `${id} is a manual run; only a scheduled occurrence can be unresolved`);
    const stretches = await stretchesOf(store, record.schedule);
    const [item] = await stretches.items(record, { from: instant, through: instant }, 1);
    if (!item)
      throw new Refusal('not_found', `${id} is not one of the occurrences in the stretch ${record.id}`);
    if (!item.unresolved) {
      const why = item.resolution ? resolutionInWords(item.resolution) : `its outcome is "${record.outcome}"`;
      throw new Refusal('conflict', `${id} is not unresolved: ${why}`);
    }
    if ((await writeAcknowledgements(store, [{ record, instants: [instant] }], asker)) > 0) return;
  }
}

/** Resolves all that match, a portion at a time. It is safe to repeat. */
export async function acknowledgeAll(
  store: Store,
  {
    note,
    dryRun,
    seen: seenText,
    since: sinceText,
    until: untilText,
    ...filter
  }: z.output<typeof ackAllRequest>,
  caller: Caller,
): Promise<Acknowledgement> {
  await requireOperable(store, caller, filter.schedule);
  await requireKnown(store, filter.schedule);
  const seen = spanIn({ until: seenText }).until ?? store.clock.now();
  const { since = 0, until = seen } = spanIn({ since: sinceText, until: untilText });
  const span = { from: since, through: Math.min(until, seen) };
  let count = 0;
  for await (const page of allHistory(
    store,
    { ...filter, unresolved: true, since, until: span.through },
    PORTION,
  )) {
    // Leave out an occurrence that was still running at the time of the dry run.
    const known = (await operableAmong(store, caller, page)).filter(
      (record) => !seenText || record.count !== 1 || Date.parse(record.finishedAt!) <= seen,
    );
    const whole = known.filter((record) => isWithin(record, span));
    const parts = await Promise.all(
      known.filter((record) => !isWithin(record, span)).map((record) => partsOf(store, record, span)),
    );
    for (const items of [whole.map((record) => ({ record })), ...parts.flat().map((part) => [part])])
      count += dryRun ? countIn(items) : await writeAcknowledgements(store, items, { by: caller.name, note });
  }
  return { count, seen: toIso(seen) };
}

function isWithin(record: Occurrence, span: Span): boolean {
  const { from, through } = spanOf(record);
  return span.from <= from && through <= span.through;
}

/** The unresolved instants that a stretch has in a span. */
async function partsOf(store: Store, record: Occurrence, span: Span): Promise<Acknowledged[]> {
  const stretches = await stretchesOf(store, record.schedule);
  const instants = await stretches.outstanding(
    record,
    await stretches.instants(record, span, LIMITS.catchUp),
  );
  const parts: Acknowledged[] = [];
  for (const portion of portionsOf(instants, PORTION)) parts.push({ record, instants: portion });
  return parts;
}

function countIn(items: Acknowledged[]): number {
  return items.reduce(
    (sum, { record, instants }) => sum + (instants?.length ?? record.unresolved ?? MOST_COUNTED + 1),
    0,
  );
}
