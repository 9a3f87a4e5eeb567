import { z } from 'zod';
import type { Note, Occurrence } from '../../model/occurrence.ts';
import { encodedEntry, entryOn } from '../format/audit.ts';
import { decodeRecord, type StoredRecord } from '../format/record.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

type Found = [id: string, line: string];

export const readScript = new Script({
  module: 'history.read',
  access: 'read',
  input: z.object({ ids: z.array(z.string()), output: z.boolean() }),
  output: returns<(string | null)[]>(),
});

export async function readRecords(
  store: Store,
  ids: string[],
  output = false,
): Promise<(StoredRecord | undefined)[]> {
  const lines = ids.length > 0 ? await store.run(readScript, { ids, output }) : [];
  return lines.map((line, index) => (line === null ? undefined : decodeRecord(ids[index]!, line)));
}

export const findScript = new Script({
  module: 'history.find',
  access: 'read',
  input: z.object({ id: z.string() }),
  output: returns<Found | null>(),
});

/** The record with this id, or the stretch that covers its instant. */
export async function findRecord(store: Store, id: string): Promise<StoredRecord | undefined> {
  const found = await store.run(findScript, { id });
  return found ? decodeRecord(...found) : undefined;
}

export const latestScript = new Script({
  module: 'history.latest',
  access: 'read',
  input: z.object({ names: z.array(z.string()), count: z.int() }),
  output: returns<Found[][]>(),
});

/** Each schedule's newest records, newest first. */
export async function latestRecords(store: Store, names: string[], count: number): Promise<StoredRecord[][]> {
  const found = await store.run(latestScript, { names, count });
  return found.map((records) => records.map(([id, line]) => decodeRecord(id, line)));
}

export const rerunsScript = new Script({
  module: 'history.reruns',
  access: 'read',
  input: z.object({ originals: z.array(z.string()) }),
  output: returns<(string | null)[]>(),
});

/** A manual run that stood in for an occurrence, or may have. Its record is absent if it has been trimmed. */
export interface Rerun {
  id: string;
  record?: Occurrence;
}

/** For each of some occurrences, its reruns, oldest first. */
export async function readReruns(store: Store, originals: string[]): Promise<Rerun[][]> {
  const lists = (await store.run(rerunsScript, { originals })).map((ids) => ids?.trim().split(' ') ?? []);
  const ids = lists.flat();
  const records = new Map(
    (await readRecords(store, ids)).map((record, index) => [ids[index], record?.occurrence]),
  );
  return lists.map((list) => list.map((id) => ({ id, record: records.get(id) })));
}

export const annotateScript = new Script({
  module: 'history.annotate',
  access: 'write',
  input: z.object({ id: z.string(), note: z.string(), replaces: z.string(), entry: encodedEntry }),
  output: returns<0 | 1>(),
});

/** False if the record's note is no longer the one that was read. */
export async function writeNote(store: Store, { id, note: old }: Occurrence, note: Note): Promise<boolean> {
  const entry = entryOn(id, 'annotated', note.by, { note: note.text });
  const input = { id, note: JSON.stringify(note), replaces: old ? JSON.stringify(old) : '', entry };
  return (await store.run(annotateScript, input)) === 1;
}
