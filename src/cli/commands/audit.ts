import { detailInWords } from '../../model/audit.ts';
import type { AuditQuery } from '../../scheduler/control/requests.ts';
import { connect, type ListOptions, gatherRows } from '../connect.ts';
import { printCsv, printJson, printTable, remark } from '../output/print.ts';
import { spanFrom } from '../span.ts';

export async function audit(schedule: string | undefined, options: ListOptions & AuditQuery): Promise<void> {
  const { by, type, json, csv } = options;
  const client = await connect(options);
  const query = { schedule, by, type, ...spanFrom(options) };
  const { items, more } = await gatherRows((page) => client.audit({ ...query, ...page }), options);

  if (json) printJson(items);
  else if (csv) printCsv((await import('../../api/csv.ts')).auditCsv(items));
  else if (items.length === 0) remark('No entry matches.');
  else
    printTable(
      ['AT', 'BY', 'DID', 'TO', 'DETAIL'],
      items.map((entry) => [entry.at, entry.by, entry.type, entry.subject, detailInWords(entry)]),
    );
  if (more) remark('There are more; add --all, or raise --limit.');
}
