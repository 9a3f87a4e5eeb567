import { z } from 'zod';
import type { CatchUp, CatchUpScope, PlannedRun } from '../../model/catch-up.ts';
import { toIso } from '../../model/iso.ts';
import type { Page, PageQuery } from '../../model/page.ts';
import { cancelEndings, encodedCancelEndings } from '../firing/manual.ts';
import { encodedEntry, entryFor } from '../format/audit.ts';
import { CHAIN, TURN } from '../format/lines.ts';
import type { Origin } from '../format/record.ts';
import type { StoredSchedule } from '../format/schedule.ts';
import { scanPage } from '../redis/range.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

/** How many runs one script adds: a few milliseconds of Redis's time. */
const PORTION = 250;

export type About = CatchUpScope & Pick<CatchUp, 'id' | 'by' | 'startedAt'>;

const counted = z.object({ id: z.string(), through: z.int(), count: z.int() });

/** A catch-up's runs for one schedule, oldest first, and what they were judged by. */
export interface Chain {
  schedule: StoredSchedule;
  runs: PlannedRun[];
  /** Stretches whose record has no count. */
  counts: z.infer<typeof counted>[];
}

const encodedChain = z.object({
  name: z.string(),
  version: z.int(),
  chain: z.object({
    catchUp: z.string(),
    pool: z.string(),
    overlap: z.string(),
    revision: z.int(),
    runs: z.int(),
    run: z.string(),
    tags: z.string(),
  }),
  turns: z.array(z.string()),
  counts: z.array(counted),
});

export const startCatchUpScript = new Script({
  module: 'recovery.start-catch-up',
  access: 'write',
  input: z.object({
    id: z.string(),
    about: z.string(),
    entry: encodedEntry,
    resetThrough: z.int(),
    chains: z.array(encodedChain),
  }),
  output: returns<(0 | 1)[] | 'later'>(),
});

/** Each run must have its id. Returns the runs that were refused, because something had changed. */
export async function startCatchUp(
  store: Store,
  about: About,
  { chains, resetThrough }: { chains: Chain[]; resetThrough: number },
): Promise<Set<PlannedRun>> {
  const { id, by, schedule = '', tag, since, until } = about;
  const entry = { ...entryFor(id, 'catch_up_started', by, { tag, since, until }), schedule };
  const refused = new Set<PlannedRun>();
  for (const portion of portionsOfChains(chains)) {
    const added = await store.runAfterRollCall(startCatchUpScript, {
      id,
      about: JSON.stringify(about),
      entry,
      resetThrough,
      chains: portion.map((chain) => encodeChain(about, chain)),
    });
    for (const [index, { runs }] of portion.entries())
      if (!added[index]) for (const run of runs) refused.add(run);
  }
  return refused;
}

function* portionsOfChains(chains: Chain[]): Generator<Chain[]> {
  let [portion, room] = [[] as Chain[], PORTION];
  for (const { schedule, runs, counts } of chains) {
    for (let first = 0; first < runs.length;) {
      const part = runs.slice(first, first + room);
      portion.push({ schedule, runs: part, counts: first === 0 ? counts : [] });
      [first, room] = [first + part.length, room - part.length];
      if (room > 0) continue;
      yield portion;
      [portion, room] = [[], PORTION];
    }
  }
  if (portion.length > 0) yield portion;
}

function encodeChain(
  { id: catchUp, by, startedAt }: About,
  { schedule: { row, state }, runs, counts }: Chain,
): z.infer<typeof encodedChain> {
  const { name, pool, overlap, tags } = row.definition;
  const turns = runs.map(({ id, for: original, scheduledFor, fromStep }) => {
    const detail = { for: original, fromStep, catchUp };
    const origin: Origin = {
      ...detail,
      requestedBy: by,
      plannedAt: Date.parse(startedAt),
      scheduledFor: Date.parse(scheduledFor),
      idempotencyKey: original,
    };
    return TURN.print({ id: id!, original, origin: JSON.stringify(origin), detail: JSON.stringify(detail) });
  });
  const chain = {
    catchUp,
    pool,
    overlap,
    revision: row.revision,
    runs: state.runs,
    run: '',
    tags: tags.join(','),
  };
  return { name, version: state.version, chain, turns, counts };
}

export const readChainsScript = new Script({
  module: 'recovery.read-chains',
  access: 'read',
  input: z.object({ names: z.array(z.string()) }),
  output: returns<(string | null)[]>(),
});

/** For each schedule, the id of the catch-up that it is in, if any. */
export async function readCatchUpsOf(store: Store, names: string[]): Promise<(string | undefined)[]> {
  return (await store.run(readChainsScript, { names })).map((line) => CHAIN.parse(line)?.catchUp);
}

export const advanceScript = new Script({
  module: 'recovery.advance',
  access: 'write',
  input: z.object({ pools: z.array(z.string()), most: z.int() }),
  output: returns<[made: [pool: string, id: string][], againIn: number] | null>(),
});

export const checkChainsScript = new Script({
  module: 'recovery.check-chains',
  access: 'upkeep',
  input: z.object({ limit: z.int() }),
  output: returns<string[]>(),
});

export const stopCatchUpScript = new Script({
  module: 'recovery.stop-catch-up',
  access: 'upkeep',
  input: z.object({ id: z.string(), entry: encodedEntry, cursor: z.string(), endings: encodedCancelEndings }),
  output: returns<string>(),
});

export async function stopCatchUp(store: Store, { id, schedule = '' }: CatchUp, by: string): Promise<void> {
  const entry = { ...entryFor(id, 'catch_up_stopped', by), schedule };
  const endings = cancelEndings(`${by} stopped its catch-up before it started`);
  let cursor = '0';
  do cursor = await store.runAfterRollCall(stopCatchUpScript, { id, entry, cursor, endings });
  while (cursor !== '0');
}

export const readCatchUpsScript = new Script({
  module: 'recovery.read-catch-ups',
  access: 'read',
  input: z.object({ id: z.string().optional(), from: z.int().optional(), limit: z.int().optional() }),
  output: returns<string[][]>(),
});

export async function readCatchUp(store: Store, id: string): Promise<CatchUp | undefined> {
  return decodeCatchUp((await store.run(readCatchUpsScript, { id }))[0]!);
}

/** Newest first. */
export function listCatchUps(store: Store, query: PageQuery): Promise<Page<CatchUp>> {
  return scanPage(query, async (after, limit) => {
    const from = Math.max(Number.parseInt(after ?? '0', 10) || 0, 0);
    const found = await store.run(readCatchUpsScript, { from, limit });
    return found.map((fields, index) => [String(from + index + 1), decodeCatchUp(fields)]);
  });
}

function decodeCatchUp(fields: string[]): CatchUp | undefined {
  const stored = new Map(fields.flatMap((field, index) => (index % 2 ? [] : [[field, fields[index + 1]!]])));
  if (!stored.has('about')) return undefined;
  const number = (field: string): number => Number(stored.get(field) ?? 0);
  return {
    ...(JSON.parse(stored.get('about')!) as About),
    finishedAt: stored.has('finishedAt') ? toIso(number('finishedAt')) : undefined,
    stoppedBy: stored.has('stoppedBy') ? (JSON.parse(stored.get('stoppedBy')!) as string) : undefined,
    reset: stored.has('reset') || undefined,
    total: number('total'),
    succeeded: number('succeeded'),
    failed: number('failed'),
    needless: number('needless'),
    dropped: number('dropped'),
    failures: stored.get('failures')?.trim().split(' ') ?? [],
  };
}
