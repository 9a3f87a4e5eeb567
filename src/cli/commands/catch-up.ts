import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../api/client.ts';
import { type CatchUp, type CatchUpPlan, progressInWords, scopeInWords } from '../../model/catch-up.ts';
import { Refusal } from '../../model/refusal.ts';
import { amount, occurrences, whatHappened } from '../../model/words.ts';
import { connect, gather, type RemoteOptions } from '../connect.ts';
import { type Cell, print, printJson, printRows, printTable, progress, remark } from '../output/print.ts';
import { type SpanOptions, spanFrom } from '../span.ts';
import { confirm, programName } from '../terminal.ts';

const MOST_SHOWN = 20;
/** Without a terminal, a line of progress is printed this often, in milliseconds. */
const LINE_EVERY = 10_000;

interface CatchUpOptions extends RemoteOptions, SpanOptions {
  tag?: string;
  paused?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  wait: boolean;
}

export async function catchUp(schedule: string | undefined, options: CatchUpOptions): Promise<void> {
  const { tag, paused, dryRun, yes, wait, json } = options;
  const client = await connect(options);
  // Fix `until` now, so that nothing which falls due while the person reads the plan is run unseen.
  const { now } = await client.status();
  const { since, until = now } = spanFrom(options);
  if (since && Date.parse(since) > Date.parse(now)) throw new Refusal('invalid', '--since is in the future');
  const scope = { schedule, tag, since, until };
  let plan = await client.catchUp({ ...scope, paused, dryRun: dryRun || !yes });
  if (!json) printPlan(plan);
  if (dryRun) return json ? printJson(plan) : undefined;
  if (!yes && plan.runs.length > 0) {
    await confirm(`Make ${amount(plan.runs.length, 'run')}?`);
    plan = await client.catchUp({ ...scope, paused });
  }
  if (plan.id && !wait) {
    if (json) return printJson(plan);
    print(plan.id);
    return remark(`Follow it with: ${programName()} catch-ups ${plan.id} --follow`);
  }
  const ended = plan.id ? await follow(client, plan.id) : undefined;
  const { count: unresolved } = await client.ackAll({ ...scope, dryRun: true });
  if (json) printJson({ ...plan, result: ended, unresolved });
  else if (ended) await printResult(client, ended);
  if (unresolved > 0)
    remark(`${amount(unresolved)} still unresolved. See them with: ${programName()} history --unresolved`);
  if (unresolved > 0 || (ended && !wentWell(ended))) process.exitCode = 1;
}

export async function catchUps(
  id: string | undefined,
  options: RemoteOptions & { follow?: boolean; stop?: boolean },
): Promise<void> {
  const client = await connect(options);
  if (id === undefined && (options.follow || options.stop))
    throw new Refusal('invalid', 'give the id of a catch-up');
  if (id === undefined) return list(client, options);
  if (options.stop) await client.stopCatchUp(id);
  const found = options.follow ? await follow(client, id) : await client.catchUpProgress(id);
  if (options.json) printJson(found);
  else await printResult(client, found);
  if (options.follow && !wentWell(found)) process.exitCode = 1;
}

async function list(client: Client, { json }: RemoteOptions): Promise<void> {
  const { items } = await gather((page) => client.catchUps(page), json ? Infinity : MOST_SHOWN);
  if (json) return printJson(items);
  if (items.length === 0) return remark('There has been no catch-up in the last 30 days.');
  printTable(
    ['ID', 'STARTED', 'BY', 'FOR', 'PROGRESS'],
    items.map((each) => [each.id, each.startedAt, each.by, scopeInWords(each), progressInWords(each)]),
  );
}

function wentWell({ failed, dropped }: CatchUp): boolean {
  return failed + dropped === 0;
}

function printPlan({ runs, left }: CatchUpPlan): void {
  print(
    runs.length > 0
      ? `${amount(runs.length, 'occurrence')} to run, oldest first:`
      : 'There is nothing to run.',
  );
  printFirst(runs, (run) => [run.for, run.fromStep ? `from the step ${run.fromStep}` : '']);
  if (left.length > 0) print('Left as they are:');
  printFirst(left, ({ id, count, reason }) => [
    id,
    count === 1 ? reason : `${occurrences(count)}: ${reason}`,
  ]);
}

function printFirst<Item>(items: Item[], rowOf: (item: Item) => Cell[]): void {
  printRows(items.slice(0, MOST_SHOWN).map(rowOf), '  ');
  if (items.length > MOST_SHOWN)
    print(`  and ${amount(items.length - MOST_SHOWN)} more, which --dry-run --json lists`);
}

async function follow(client: Client, id: string): Promise<CatchUp> {
  const later = `${programName()} catch-ups ${id}`;
  remark(`The catch-up goes on if this command ends. To stop it: ${later} --stop`);
  for (let [delay, saidAt] = [20, Date.now()]; ; delay = Math.min(delay * 2, 500)) {
    const found = await client.catchUpProgress(id).catch((error: unknown) => {
      throw error instanceof Refusal && error.kind === 'unavailable'
        ? new Refusal(error.kind, `${error.message}\nThe catch-up goes on; see: ${later} --follow`)
        : error;
    });
    progress(found.finishedAt ? '' : progressInWords(found));
    if (found.finishedAt) return found;
    if (!process.stderr.isTTY && Date.now() - saidAt >= LINE_EVERY) {
      remark(progressInWords(found));
      saidAt = Date.now();
    }
    await sleep(delay);
  }
}

async function printResult(client: Client, found: CatchUp): Promise<void> {
  print(progressInWords(found));
  const failures = await Promise.allSettled(
    found.failures.slice(0, MOST_SHOWN).map((id) => client.occurrence(id)),
  );
  printRows(
    failures.flatMap((each) =>
      each.status === 'fulfilled' ? [[each.value.for!, whatHappened(each.value)]] : [],
    ),
    '  ',
  );
}
