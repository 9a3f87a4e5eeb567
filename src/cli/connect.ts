import { type Client, createClient } from '../api/client.ts';
import { isLoopback } from '../model/loopback.ts';
import type { Page } from '../model/page.ts';
import { Refusal } from '../model/refusal.ts';
import { amount } from '../model/words.ts';
import { CHECKOUT_DATA_DIR, defaultDataDir, readEntry } from './data-dir.ts';
import { progress } from './output/print.ts';

/** What every command that talks to a server takes. */
export interface RemoteOptions {
  server?: string;
  dataDir?: string;
  json?: boolean;
}

const USUAL_URL = 'http://127.0.0.1:7410';

/** Connects to the server named by flag or variable, or else to the local one, through its data folder. */
export async function connect({ server, dataDir }: RemoteOptions): Promise<Client> {
  // Anyone may have put a `.cronce` folder in this directory, so it is used only if its URL is on this host.
  const folder =
    dataDir ?? (isLocal(await readEntry(CHECKOUT_DATA_DIR, 'url')) ? CHECKOUT_DATA_DIR : defaultDataDir());
  const localUrl = await readEntry(folder, 'url');
  const url = server ?? localUrl ?? USUAL_URL;
  // The local token is never sent to another host.
  const token =
    process.env.CRONCE_TOKEN?.trim() ||
    (url === localUrl || isLocal(url) ? await readEntry(folder, 'token') : undefined);
  if (token) return createClient({ url, token });
  const advice = server
    ? 'set CRONCE_TOKEN'
    : `start "cronce serve", or name a server with CRONCE_URL and CRONCE_TOKEN`;
  throw new Refusal('unauthorized', `there is no token for ${url}; ${advice}`);
}

function isLocal(url: string | undefined): boolean {
  return isLoopback(URL.parse(url ?? '')?.hostname ?? '');
}

/** Reads page after page, up to `most` items. `more` tells whether there were others. */
export async function gather<Item>(
  read: (page: { limit: number; cursor?: string }) => Promise<Page<Item>>,
  most = Infinity,
): Promise<{ items: Item[]; more: boolean }> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    if (items.length > 0) progress(`read ${amount(items.length)}…`);
    const page = await read({ limit: Math.min(most - items.length, 1000), cursor });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && items.length < most);
  progress('');
  return { items, more: cursor !== undefined };
}

export interface ListOptions extends RemoteOptions {
  limit?: number;
  all?: boolean;
  csv?: boolean;
}

/** A table has 20 rows by default. JSON and CSV have every row, unless `--limit` is given. */
export function gatherRows<Item>(
  read: Parameters<typeof gather<Item>>[0],
  { limit, all, json, csv }: ListOptions,
): ReturnType<typeof gather<Item>> {
  return gather(read, all ? Infinity : (limit ?? (json || csv ? Infinity : 20)));
}
