import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../model/refusal.ts';

/** Where `npm start` keeps its data. */
export const CHECKOUT_DATA_DIR = '.cronce';

export function defaultDataDir(): string {
  return join(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'cronce');
}

/** `token` is the generated admin's token; `url` is where the local server listens. */
type Entry = 'token' | 'url';

export async function readEntry(dataDir: string, entry: Entry): Promise<string | undefined> {
  try {
    return (await readFile(join(dataDir, entry), 'utf8')).trim() || undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export async function writeEntry(dataDir: string, entry: Entry, value: string): Promise<void> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  await writeFile(join(dataDir, entry), `${value}\n`, { mode: 0o600 });
}

export async function removeEntry(dataDir: string, entry: Entry): Promise<void> {
  await rm(join(dataDir, entry), { force: true });
}
