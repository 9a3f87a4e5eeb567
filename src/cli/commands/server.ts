import { permissionsInWords } from '../../model/access.ts';
import { amount, relative } from '../../model/words.ts';
import type { TokenRequest } from '../../scheduler/control/tokens.ts';
import { connect, type RemoteOptions } from '../connect.ts';
import { programName } from '../terminal.ts';
import {
  type Cell,
  print,
  printFacts,
  printJson,
  printRows,
  printTable,
  remark,
  styled,
} from '../output/print.ts';

const DURABILITY = {
  synced: 'every write synced',
  'append-only': 'append-only log',
  snapshots: 'no append-only log',
};

export async function status(options: RemoteOptions): Promise<void> {
  const found = await (await connect(options)).status();
  const { problems, instances, totals, store, alerts } = found;
  if (problems.length > 0) process.exitCode = store.reachable ? 1 : 3;
  if (options.json) return printJson(found);

  const ago = (instant: string): string => relative(Date.parse(instant), Date.parse(found.now));
  const counts = (byWord: Record<string, number>): string =>
    Object.entries(byWord)
      .flatMap(([word, count]) => (count > 0 ? [`${amount(count)} ${word}`] : []))
      .join(', ') || 'none';
  if (problems.length === 0) print(styled('green', `cronce ${found.version} is firing.`));
  for (const problem of problems) print(styled('red', 'Problem:'), problem);
  if (!store.reachable) return;
  printFacts({
    Schedules: counts(totals.health),
    Records: counts(totals.occurrences),
    Unresolved:
      totals.unresolved > 0
        ? styled('red', `${amount(totals.unresolved)}; see them with: ${programName()} history --unresolved`)
        : 'none',
    Waiting: totals.waiting > 0 && amount(totals.waiting),
    Overdue: totals.overdue > 0 && amount(totals.overdue),
    Alerts: alerts.channels.join(', ') || 'no channel for all schedules',
    Store: `${store.version}, ${DURABILITY[store.durability]}, ${Math.ceil(store.usedMemory / 2 ** 20)} MB${store.replicas ? `, ${store.replicasOnline} of ${amount(store.replicas, 'replica')}` : ''}`,
    'Zone data': found.zoneData,
    'Last reset': store.lastResetAt ? ago(store.lastResetAt) : undefined,
  });
  print();
  printTable(
    ['INSTANCE', 'STARTED', 'RUNNING', 'POOLS', 'HOST'],
    instances.map(({ id, startedAt, running, pools, host, draining }) => [
      id,
      ago(startedAt),
      `${running}${draining ? ' (stopping)' : ''}`,
      pools.join(','),
      host,
    ]),
  );
}

export async function createToken(
  name: string,
  {
    server,
    dataDir,
    json,
    expires,
    ...access
  }: RemoteOptions & Omit<TokenRequest, 'name'> & { expires?: string },
): Promise<void> {
  const created = await (
    await connect({ server, dataDir })
  ).createToken({ ...access, name, expiresAt: expires });
  if (json) return printJson(created);
  print(created.token);
  const terms = [
    created.role,
    permissionsInWords(created),
    created.expiresAt && `until ${created.expiresAt}`,
  ];
  remark(`This is the token of "${name}" (${terms.filter(Boolean).join('; ')}). It is not shown again.`);
}

export async function listTokens(options: RemoteOptions): Promise<void> {
  const { items } = await (await connect(options)).tokens();
  const fromNow = (instant?: string): string =>
    instant ? relative(Date.parse(instant), Date.now()) : 'never';
  if (options.json) printJson(items);
  else if (items.length === 0) remark('There are no named tokens. Make one with "cronce token create".');
  else
    printTable(
      ['NAME', 'ROLE', 'LAST USED', 'EXPIRES', 'BY', 'PERMISSIONS'],
      items.map((token) => [
        token.name,
        token.role,
        fromNow(token.lastUsedAt),
        fromNow(token.expiresAt),
        token.createdBy,
        permissionsInWords(token),
      ]),
    );
}

export async function revokeToken(name: string, options: RemoteOptions): Promise<void> {
  await (await connect(options)).revokeToken(name);
  if (options.json) printJson({ revoked: name });
  else print(`Revoked ${name}.`);
}

export async function testAlerts(schedule: string | undefined, options: RemoteOptions): Promise<void> {
  const { items } = await (await connect(options)).testAlerts({ schedule });
  if (items.length === 0 || items.some(({ error }) => error)) process.exitCode = 1;
  if (options.json) printJson(items);
  else if (items.length === 0)
    remark(
      'There is no alert channel. The shortest set-up is to start the server with CRONCE_ALERT_WEBHOOK.',
    );
  else
    printRows(
      items.map(({ channel, error }): Cell[] => [
        channel,
        error ? styled('red', `failed: ${error}`) : styled('green', 'delivered'),
      ]),
    );
}

export async function alertSecret(options: RemoteOptions): Promise<void> {
  const reply = await (await connect(options)).alertSecret();
  if (options.json) printJson(reply);
  else print(reply.secret);
}

export async function dashboard(options: RemoteOptions): Promise<void> {
  const link = await (await connect(options)).signInLink();
  if (options.json) printJson({ link });
  else print(link);
}
