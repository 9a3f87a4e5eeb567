import type { Client } from '../../api/client.ts';
import type { Occurrence, Outcome } from '../../model/occurrence.ts';
import { Refusal } from '../../model/refusal.ts';
import { OUTLOOK, SAFETY, safetyOf, whatHappened } from '../../model/words.ts';
import type { RunRequest } from '../../scheduler/control/requests.ts';
import { connect, gather, type RemoteOptions } from '../connect.ts';
import { programName } from '../terminal.ts';
import { follow, OutputWriter } from '../output/follow.ts';
import { print, printJson, remark, state } from '../output/print.ts';

interface RunOptions extends RemoteOptions, RunRequest {
  wait?: boolean;
  key?: string;
}

export async function run(name: string, options: RunOptions): Promise<void> {
  const { server, dataDir, json, wait, key: idempotencyKey, ...request } = options;
  const client = await connect({ server, dataDir });
  const asked = await client.run(name, { ...request, idempotencyKey });
  if (!wait) {
    if (json) return printJson(asked);
    print(asked.id);
    return remark(`Follow it with: ${programName()} logs --follow ${asked.id}`);
  }
  const ended = await followToEnd(client, asked, options);
  if (ended.failure) process.exitCode = 1;
}

export async function logs(target: string, options: RemoteOptions & { follow?: boolean }): Promise<void> {
  const client = await connect(options);
  const occurrence = await client.occurrence(
    target.includes('@') ? target : await latestStarted(client, target),
  );
  if (options.follow) {
    await followToEnd(client, occurrence, options);
    return;
  }
  if (options.json) return printJson(occurrence);
  const writer = new OutputWriter();
  writer.show(occurrence);
  writer.end();
  if (!occurrence.output) remark(`${occurrence.id} has no output. ${whatHappened(occurrence)}`);
}

async function latestStarted(client: Client, schedule: string): Promise<string> {
  const outcome: Outcome[] = ['pending', 'running', 'succeeded', 'failed', 'lost', 'cancelled'];
  const { items } = await gather((page) => client.history({ schedule, outcome, ...page }), 1);
  if (items[0]) return items[0].id;
  await client.get(schedule);
  throw new Refusal('not_found', `"${schedule}" has not run yet`);
}

/** The output goes to standard output, and how it ended to standard error. */
async function followToEnd(
  client: Client,
  occurrence: Occurrence,
  { json }: RemoteOptions,
): Promise<Occurrence> {
  const writer = new OutputWriter();
  let saidWaiting = false;
  const show = (sight: Occurrence): void => {
    if (sight.waiting && !saidWaiting) remark(whatHappened(sight));
    saidWaiting ||= sight.waiting !== undefined;
    if (!json) writer.show(sight);
  };
  const ended = await follow(client, occurrence, show).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(
      error.kind,
      `${error.message}\n${occurrence.id} may still be running; see: ${programName()} show ${occurrence.id}`,
    );
  });
  writer.end();
  if (json) printJson(ended);
  else remark(`${ended.id}: ${whatHappened(ended)}${await outlookOf(client, ended)}`);
  return ended;
}

async function outlookOf(client: Client, { id, failure }: Occurrence): Promise<string> {
  return failure ? ` ${OUTLOOK[failure.class]} ${safetyOf(failure, (await client.reruns(id)).advice)}` : '';
}

export async function cancel(target: string, options: RemoteOptions): Promise<void> {
  const client = await connect(options);
  const ids = target.includes('@')
    ? [target]
    : (
        await gather((page) => client.history({ schedule: target, outcome: ['pending', 'running'], ...page }))
      ).items.map(({ id }) => id);
  if (ids.length === 0) {
    const { name, waiting } = await client.get(target);
    if (!waiting) throw new Refusal('not_found', `"${name}" has no unfinished occurrence`);
    ids.push(waiting.id);
  }
  const ended = await Promise.all(
    ids.map(async (id) => {
      const asked = await client.cancel(id);
      // Do not wait for an occurrence with a callback: its receiver learns of the cancel only at its next report.
      return asked.reportBy ? asked : follow(client, asked, () => {});
    }),
  );
  if (options.json) return printJson(ended);
  for (const { id, outcome, failure, reportBy } of ended) {
    const unended = reportBy
      ? 'its receiver is told at its next report. Cancel it again to close it without a report.'
      : 'it finished first.';
    print(id, state(outcome), `- ${failure ? SAFETY[failure.effect] : unended}`);
  }
}

export async function note(id: string, words: string[], options: RemoteOptions): Promise<void> {
  const client = await connect(options);
  const { note: old } = await client.occurrence(id);
  const occurrence = await client.note(id, words.join(' '));
  if (options.json) return printJson(occurrence);
  print(`Noted on ${occurrence.id}.`);
  if (old) print(`That replaces the note by ${old.by}, which the audit keeps: ${old.text}`);
}
