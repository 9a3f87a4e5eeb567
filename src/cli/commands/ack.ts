import type { Client } from '../../api/client.ts';
import type { Occurrence } from '../../model/occurrence.ts';
import { Refusal } from '../../model/refusal.ts';
import { amount } from '../../model/words.ts';
import type { AckAllRequest } from '../../scheduler/control/requests.ts';
import { connect, type RemoteOptions } from '../connect.ts';
import { printHistory } from '../output/history.ts';
import { print, printJson, remark } from '../output/print.ts';
import { spanFrom } from '../span.ts';
import { confirm, programName } from '../terminal.ts';

const MOST_SHOWN = 20;

type AckOptions = RemoteOptions & AckAllRequest & { all?: boolean; yes?: boolean };

export async function ack(targets: string[], options: AckOptions): Promise<void> {
  const { server, dataDir, json, all, yes, note, ...given } = options;
  const ids = [...new Set(targets.filter((target) => target.includes('@')))];
  const isFiltered = Object.keys(given).length > 0 || all;
  if (ids.length > 0 ? isFiltered || targets.some((each) => !ids.includes(each)) : targets.length > 1)
    throw new Refusal('invalid', "give the ids of occurrences, or else one schedule's name and any filters");
  if (targets.length === 0 && !isFiltered)
    throw new Refusal('invalid', "give an occurrence's id, a schedule's name, a filter or --all");
  const client = await connect({ server, dataDir });
  if (ids.length > 0) return ackEach(client, ids, { note, json });

  const filter = { ...given, ...spanFrom(given), schedule: targets[0] };
  const found = await client.ackAll({ ...filter, dryRun: true });
  if (found.count > 0 && !yes) {
    if (!json) printHistory((await client.history({ ...filter, unresolved: true, limit: MOST_SHOWN })).items);
    await confirm(`Acknowledge ${amount(found.count, 'occurrence')}, and run none of them?`);
  }
  const done = await client.ackAll({ ...filter, note, seen: found.seen });
  if (json) printJson(done);
  else
    print(
      done.count > 0
        ? `Acknowledged ${amount(done.count, 'occurrence')}.`
        : 'Nothing that matches is unresolved.',
    );
}

async function ackEach(client: Client, ids: string[], { note, json }: AckOptions): Promise<void> {
  // A mistyped id stops the command before anything is acknowledged.
  await Promise.all(ids.map((id) => client.occurrence(id)));
  const records: Occurrence[] = [];
  for (const id of ids) {
    records.push(await client.ack(id, { note }));
    if (!json) print(`Acknowledged ${id}.`);
  }
  if (json) return printJson(records);
  for (const { schedule, scheduledFor, through, unresolved } of new Map(
    records.map((each) => [each.id, each]),
  ).values())
    if (unresolved !== 0)
      remark(
        `Others in its stretch are still unresolved. For all of them: ${programName()} ack ${schedule} --since ${scheduledFor} --until ${through}`,
      );
}
