import { z } from 'zod';
import { toIso } from '../../model/iso.ts';
import { scheduledId } from '../../model/occurrence-id.ts';
import { type Occurrence, type Resolution, type Span, spanOf } from '../../model/occurrence.ts';
import { cancelEndings, encodedCancelEndings } from '../firing/manual.ts';
import { encodedEntry, entryOn } from '../format/audit.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

const MOST_MARKS = 5000;

export const acknowledgeScript = new Script({
  module: 'recovery.acknowledge',
  access: 'upkeep',
  input: z.object({
    items: z.array(
      z.object({
        id: z.string(),
        through: z.int(),
        instants: z.array(z.int()).optional(),
        entry: encodedEntry,
      }),
    ),
    resolution: z.string(),
    endings: encodedCancelEndings,
  }),
  output: returns<number[] | 'later'>(),
});

/** A record, or some `instants` of a stretch. */
export interface Acknowledged {
  record: Occurrence;
  instants?: number[];
}

/** Returns how many occurrences it resolved. */
export async function writeAcknowledgements(
  store: Store,
  items: Acknowledged[],
  { by, note }: { by: string; note?: string },
): Promise<number> {
  const resolution: Resolution = { type: 'acknowledged', by, at: toIso(store.clock.now()), note };
  const counts = await store.runAfterRollCall(acknowledgeScript, {
    items: items.map(({ record, instants }) => {
      const { id, schedule, unresolved } = record;
      const { through } = spanOf(record);
      const [first, last] = instants
        ? [scheduledId(schedule, instants[0]!), instants.at(-1)!]
        : [id, through];
      const count = instants?.length ?? unresolved ?? undefined;
      const several =
        count === 1 && first === scheduledId(schedule, last) ? {} : { count, until: toIso(last) };
      return { id, through, instants, entry: entryOn(first, 'acknowledged', by, { ...several, note }) };
    }),
    resolution: JSON.stringify(resolution),
    endings: cancelEndings(`${by} acknowledged its occurrence before it started`),
  });
  return counts.reduce((sum, count) => sum + count, 0);
}

export const readMarksScript = new Script({
  module: 'recovery.read-marks',
  access: 'read',
  input: z.object({ name: z.string(), from: z.int(), through: z.int(), limit: z.int() }),
  output: returns<string[]>(),
});

/** By instant, the occurrences of a schedule's stretches that were resolved one by one. */
export async function readMarks(store: Store, name: string, span: Span): Promise<Map<number, Resolution>> {
  const marks = new Map<number, Resolution>();
  for (let { from } = span; ;) {
    const found = await store.run(readMarksScript, { ...span, name, from, limit: MOST_MARKS });
    for (const mark of found) {
      const instant = Number.parseInt(mark, 10);
      marks.set(instant, JSON.parse(mark.slice(mark.indexOf(' '))) as Resolution);
      from = instant + 1;
    }
    if (found.length < MOST_MARKS) return marks;
  }
}
