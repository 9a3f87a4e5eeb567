import { z } from 'zod';
import type { AuditEntry, AuditType } from '../../model/audit.ts';
import type { Page, PageQuery } from '../../model/page.ts';
import { decodeEntry } from '../format/audit.ts';
import { badCursor, scanPage } from '../redis/range.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export interface AuditFilter extends PageQuery {
  schedule?: string;
  by?: string;
  type?: AuditType[];
  since?: number;
  until?: number;
}

export const readAuditScript = new Script({
  module: 'audit.read-audit',
  access: 'read',
  input: z.object({
    before: z.string().optional(),
    limit: z.int(),
    schedule: z.string().optional(),
    by: z.string().optional(),
    types: z.record(z.string(), z.boolean()).optional(),
    since: z.int(),
    through: z.int(),
  }),
  output: returns<[found: [position: string, line: string][], goOn: string | null]>(),
});

/** Newest first. An index would triple the audit's size, so a filter scans the audit in portions instead. */
export function readAudit(store: Store, query: AuditFilter): Promise<Page<AuditEntry>> {
  const filter = {
    schedule: query.schedule,
    by: query.by && JSON.stringify(query.by),
    types: query.type && Object.fromEntries(query.type.map((type) => [type, true])),
    since: query.since ?? 0,
    through: query.until ?? Number.MAX_SAFE_INTEGER,
  };
  return scanPage(query, async (after, count) => {
    if (after !== undefined && !/^[1-9]\d{0,14}-\d{1,15}$/.test(after)) throw badCursor();
    const entries: [string, AuditEntry][] = [];
    for (let before = after; ;) {
      const [found, goOn] = await store.run(readAuditScript, {
        ...filter,
        before,
        limit: count - entries.length,
      });
      for (const [position, line] of found) entries.push([position, decodeEntry(line)]);
      if (goOn === null || entries.length === count) return entries;
      before = goOn;
    }
  });
}
