import { z } from 'zod';
import { portionsOf } from '../../model/portions.ts';
import { encodedEntry, type EncodedEntry } from '../format/audit.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';
import { links, type Links, type Put, type PutAnswer } from './put.ts';

/** A put as it is stored until it is written. `change` leaves out the definition, because `row` has it. */
export type StagedPut = Pick<Put, 'row' | 'change' | 'entry' | 'needsRetiming'> & { name: string };

export interface Portion {
  id: string;
  index: number;
  puts: StagedPut[];
}

/** What a change has beside its puts. */
export interface Shared {
  links: Links;
  entries: EncodedEntry[];
}

export function toStaged({ before, row, change, entry, needsRetiming }: Put): StagedPut {
  return { name: before.name, row, change: { ...change, definition: undefined }, entry, needsRetiming };
}

export const stageScript = new Script({
  module: 'schedules.stage',
  access: 'write',
  input: z.object({
    id: z.string(),
    index: z.int(),
    json: z.string(),
    names: z.array(z.string()),
    versions: z.array(z.int()),
    links,
    commit: z.object({ now: links, atEnd: z.string(), entries: z.array(encodedEntry) }).optional(),
  }),
  output: returns<PutAnswer>(),
});

/** Pruning must work in a full Redis. */
const stageWhenFullScript = new Script({ ...stageScript.options, access: 'upkeep' });

const NO_LINKS: Links = {
  changedCalendars: [],
  changedLimits: [],
  namedLimits: [],
  namedSchedules: [],
  termCounts: {},
};

/** Returns whether the change was committed. If not, nothing of it is left. */
export async function stagePortions(
  store: Store,
  id: string,
  portions: Put[][],
  shared: Shared,
): Promise<boolean> {
  const { namedSchedules, termCounts } = shared.links;
  const script = portions.flat().some(({ change }) => change.definition) ? stageScript : stageWhenFullScript;
  const spread = <Item>(items: Item[]): Item[][] =>
    portionsOf(items, Math.ceil(items.length / portions.length) || 1);
  const [named, counted] = [spread(namedSchedules), spread(Object.entries(termCounts))];
  for (const [index, puts] of portions.entries()) {
    const isLast = index === portions.length - 1;
    const answer = await store.run(script, {
      id,
      index,
      json: JSON.stringify(puts.map(toStaged)),
      names: puts.map(({ before }) => before.name),
      versions: puts.map(({ before }) => before.state?.version ?? 0),
      links: {
        ...(isLast ? shared.links : NO_LINKS),
        namedSchedules: named[index] ?? [],
        termCounts: Object.fromEntries(counted[index] ?? []),
      },
      commit: isLast ? commitOf(shared) : undefined,
    });
    if (answer !== 'written') return false;
  }
  return true;
}

/** Limits and calendars are defined before the schedules that name them are written, and deleted after. */
function commitOf({ links: { changedCalendars, changedLimits, afterEdits }, entries }: Shared): {
  now: Links;
  atEnd: string;
  entries: EncodedEntry[];
} {
  const those = (defined: boolean): Links => ({
    ...NO_LINKS,
    changedCalendars: changedCalendars.filter(({ row }) => Boolean(row) === defined),
    changedLimits: changedLimits.filter(({ line }) => Boolean(line) === defined),
  });
  return { now: { ...those(true), afterEdits }, atEnd: JSON.stringify(those(false)), entries };
}

export const nextStagedScript = new Script({
  module: 'schedules.next-staged',
  access: 'upkeep',
  input: z.object({ id: z.string().optional() }),
  output: returns<'none' | 'busy' | 'closed' | [id: string, index: number, json: string]>(),
});

/** `id` is that of the change that the caller is writing, if any. */
export async function nextStaged(
  store: Store,
  id: string | undefined,
): Promise<'none' | 'busy' | 'closed' | Portion> {
  const next = await store.run(nextStagedScript, { id });
  return typeof next === 'string'
    ? next
    : { id: next[0], index: next[1], puts: JSON.parse(next[2]) as StagedPut[] };
}
