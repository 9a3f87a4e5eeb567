import { z } from 'zod';
import type { Page, PageQuery } from '../../model/page.ts';
import type { Waiting } from '../../model/waiting.ts';
import { decodeWait } from '../format/wait.ts';
import { scanPage } from '../redis/range.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export const wakeScript = new Script({
  module: 'waiting.wake',
  access: 'upkeep',
  input: z.object({ pools: z.array(z.string()), limit: z.int() }),
  output: returns<[woken: [pool: string, member: string][], againIn: number]>(),
});

export const listWaitingScript = new Script({
  module: 'waiting.list-waiting',
  access: 'read',
  input: z.object({
    members: z.array(z.string()).optional(),
    from: z.int().optional(),
    limit: z.int().optional(),
  }),
  output: returns<[members: string[], lines: (string | null)[]]>(),
});

/** Oldest first. The list changes while it is read, so a later page may miss some occurrences. */
export function listWaiting(store: Store, query: PageQuery): Promise<Page<Waiting>> {
  return scanPage(query, async (after, limit) => {
    const from = Math.max(Number.parseInt(after ?? '0', 10) || 0, 0);
    const [members, lines] = await store.run(listWaitingScript, { from, limit });
    return members.map((member, index) => [
      String(from + index + 1),
      decodeWait(member, lines[index])?.waiting,
    ]);
  });
}

/** For manual runs. A schedule's own wait comes with its entry. */
export async function readWaits(store: Store, ids: string[]): Promise<ReturnType<typeof decodeWait>[]> {
  if (ids.length === 0) return [];
  const [, lines] = await store.run(listWaitingScript, { members: ids });
  return ids.map((id, index) => decodeWait(id, lines[index]));
}
