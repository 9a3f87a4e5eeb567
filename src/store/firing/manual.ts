import { z } from 'zod';
import { notStarted } from '../../model/failure.ts';
import { LOST_IN_RESET } from '../../model/verdicts.ts';
import { encodedEntry, entryOn } from '../format/audit.ts';
import { encodedEnding, encodeEnding, type Origin } from '../format/record.ts';
import type { StoredSchedule } from '../format/schedule.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export interface ManualRun {
  id: string;
  /** The id comes from the caller's key, which they may send again. */
  keyed: boolean;
  /** The schedule as the caller read it, with the store's `resetThrough` at that moment. */
  schedule: StoredSchedule & { resetThrough: number };
  origin: Origin;
  note?: string;
  /** The occurrence that the run stands in for. With no `for`, the occurrences that it may have been meant for. */
  originals: string[];
  /** The instant of the scheduled occurrence that its success resolves. */
  resolves?: number;
}

export const encodedCancelEndings = z.object({ cancelled: encodedEnding, lostInReset: encodedEnding });

export type RunAnswer = 'created' | 'exists' | 'trimmed' | 'overlap' | 'stale';

export const requestRunScript = new Script({
  module: 'firing.request-run',
  access: 'write',
  input: z.object({
    id: z.string(),
    origin: z.string(),
    entry: encodedEntry,
    keyed: z.boolean(),
    name: z.string(),
    version: z.int(),
    revision: z.int(),
    tags: z.string(),
    pool: z.string(),
    overlap: z.string(),
    originals: z.array(z.string()),
    resolves: z.int().optional(),
    endings: encodedCancelEndings,
    judged: z.object({ runs: z.int(), resetThrough: z.int() }).optional(),
  }),
  output: returns<RunAnswer | 'later'>(),
});

export function writeManualRun(
  store: Store,
  { schedule, origin, note, ...run }: ManualRun,
): Promise<RunAnswer> {
  const { row, state, resetThrough } = schedule;
  const { name, pool, tags, overlap } = row.definition;
  const detail = { for: origin.for, fromStep: origin.fromStep, note };
  return store.runAfterRollCall(requestRunScript, {
    ...run,
    origin: JSON.stringify(origin),
    entry: entryOn(run.id, origin.forced ? 'forced' : 'ran', origin.requestedBy!, detail),
    name,
    version: state.version,
    revision: row.revision,
    tags: tags.join(','),
    pool,
    overlap,
    endings: cancelEndings(`${origin.requestedBy} ran its schedule by hand before it started`),
    judged: origin.for === undefined ? undefined : { runs: state.runs, resetThrough },
  });
}

/** For a run that is cancelled before it starts. */
export function cancelEndings(reason: string): z.infer<typeof encodedCancelEndings> {
  return {
    cancelled: encodeEnding({ outcome: 'cancelled', failure: notStarted('cancelled', reason) }),
    lostInReset: encodeEnding(LOST_IN_RESET),
  };
}

export type CancelAnswer = 'closed' | 'asked' | 'finished' | 'unknown';

export const cancelScript = new Script({
  module: 'firing.cancel',
  access: 'upkeep',
  input: z.object({
    id: z.string(),
    entry: encodedEntry,
    endings: encodedCancelEndings,
    abandoned: encodedEnding,
  }),
  output: returns<CancelAnswer | 'later'>(),
});

export function cancelOccurrence(store: Store, id: string, by: string): Promise<CancelAnswer> {
  return store.runAfterRollCall(cancelScript, {
    id,
    entry: entryOn(id, 'cancelled', by),
    endings: cancelEndings(`cancelled by ${by} before it started`),
    abandoned: encodeEnding({
      outcome: 'cancelled',
      failure: {
        class: 'transient',
        code: 'cancelled',
        effect: 'possible',
        reason: `cancelled by ${by}, without waiting for its receiver's report`,
      },
    }),
  });
}

export const readCancelScript = new Script({
  module: 'firing.read-cancel',
  access: 'read',
  input: z.object({ instance: z.string(), id: z.string() }),
  output: returns<string | null>(),
});

/** Who has asked to stop a running occurrence, if anybody has. */
export async function readCancel(store: Store, instance: string, id: string): Promise<string | undefined> {
  const by = await store.run(readCancelScript, { instance, id });
  return by ? (JSON.parse(by) as string) : undefined;
}
