import type { Limit } from '../../model/limit.ts';
import { unlessAbsent } from '../../model/refusal.ts';
import { waitsFor } from '../../model/waiting.ts';
import { amount, limitInWords, relative } from '../../model/words.ts';
import { connect, gather, type RemoteOptions } from '../connect.ts';
import { print, printJson, printTable, remark } from '../output/print.ts';
import { remarkOnSource } from '../output/schedule.ts';

const USUAL_ROWS = 50;

export async function waiting(options: RemoteOptions & { limit?: number }): Promise<void> {
  const client = await connect(options);
  const { items, more } = await gather(
    (page) => client.waiting(page),
    options.limit ?? (options.json ? Infinity : USUAL_ROWS),
  );
  const fromNow = (instant: string): string => relative(Date.parse(instant), Date.now());
  if (options.json) printJson(items);
  else if (items.length === 0) remark('Nothing is waiting.');
  else
    printTable(
      ['OCCURRENCE', 'DUE', 'DEADLINE', 'WAITS FOR'],
      items.map((each) => [each.id, fromNow(each.since), fromNow(each.until), waitsFor(each)]),
    );
  if (!options.json && items.some((each) => each.for.some(({ type }) => type === 'after')))
    remark(
      'If a schedule that is waited for has failed, "cronce show NAME" gives the command that repairs it.',
    );
  if (more) remark('There are more; raise --limit.');
}

export async function listLimits(options: RemoteOptions): Promise<void> {
  const client = await connect(options);
  const { items } = await gather((page) => client.limits(page));
  if (options.json) printJson(items);
  else if (items.length === 0)
    remark('There are no limits. Define one with "cronce limit set", or under "limits" in a file.');
  else
    printTable(
      ['NAME', 'ALLOWS', 'RUNNING', 'WAITING', 'SCHEDULES', 'SOURCE'],
      items.map((limit) => [
        limit.name,
        limitInWords(limit),
        ...[limit.running, limit.waiting, limit.schedules].map((count) => amount(count)),
        limit.source,
      ]),
    );
}

/** A bound that is not given keeps its old value, so that tightening one bound never lifts the other. */
export async function setLimit(
  name: string,
  options: RemoteOptions & Limit & { replace?: boolean; source?: string },
): Promise<void> {
  const client = await connect(options);
  const old = options.replace ? undefined : await client.limit(name).catch(unlessAbsent);
  const { concurrent = old?.concurrent, rate = old?.rate } = options;
  const limit = await client.putLimit(name, { concurrent, rate, source: options.source });
  if (options.json) printJson(limit);
  else print(`The limit ${name} now allows ${limitInWords(limit)}.`);
  remarkOnSource(limit);
}

export async function removeLimit(name: string, options: RemoteOptions): Promise<void> {
  await (await connect(options)).removeLimit(name);
  if (options.json) printJson({ deleted: name });
  else print(`Deleted the limit ${name}.`);
}
