import { stringify } from 'csv-stringify/sync';
import { type AuditEntry, detailInWords } from '../model/audit.ts';
import type { Page } from '../model/page.ts';

/** Text that starts like a formula is escaped, so that a spreadsheet does not evaluate it. */
export function toCsv(rows: object[], columns: string[], header = true): string {
  return stringify(rows, { header, columns, escape_formulas: true, quoted_match: /[\r\n]/ });
}

const AUDIT_COLUMNS = ['at', 'by', 'type', 'schedule', 'subject', 'detail'];

export function auditCsv(entries: AuditEntry[], header = true): string {
  return toCsv(
    entries.map((entry) => ({ ...entry, detail: detailInWords(entry) })),
    AUDIT_COLUMNS,
    header,
  );
}

/** Streams the whole audit as one file. The first page is read ahead, so a bad filter is refused before the reply. */
export async function auditDownload(
  read: (page: { limit: number; cursor?: string }) => Promise<Page<AuditEntry>>,
): Promise<Response> {
  const limit = 1000;
  let page = await read({ limit });
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    start: (stream): void => stream.enqueue(encoder.encode(auditCsv(page.items))),
    async pull(stream): Promise<void> {
      if (page.nextCursor === null) return stream.close();
      page = await read({ limit, cursor: page.nextCursor });
      stream.enqueue(encoder.encode(auditCsv(page.items, false)));
    },
  });
  return new Response(body, {
    headers: {
      'content-type': 'text/csv; charset=utf-8',
      'content-disposition': 'attachment; filename="cronce-audit.csv"',
      'cache-control': 'no-store',
    },
  });
}
