import { describe, expect } from 'vitest';
import { ROUTES } from '../../src/api/routes/index.ts';
import { PAGES } from '../../src/dashboard/routes.ts';
import { command, http, NEVER, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually, untilPast } from '../support/wait.ts';

const shared = fileScope();
const [receiver, cronce] = await Promise.all([startReceiver(shared), startCronce(shared)]);
const action = http(receiver.url);
const idle = { ...NEVER, action };
let count = 0;

async function holder(fields) {
  const { token, name } = await cronce.post('/v1/tokens', { name: `token-${count++}`, ...fields });
  const headers = { authorization: `Bearer ${token}` };
  const send = (method, path, body) => cronce.request(method, path, body, headers);
  return { name, token, send, put: (own, body) => send('PUT', `/v1/schedules/${own}`, body) };
}

const editorOf = (fields = {}) =>
  holder({ role: 'editor', sources: ['billing'], secrets: ['BILLING_*'], ...fields });
const editor = await editorOf();

/** A schedule with one unresolved occurrence that a catch-up would run. */
async function owing(name, source, fields = {}) {
  const at = new Date(Date.now() + 200).toISOString();
  await cronce.put(name, {
    source,
    at,
    tags: ['money'],
    action: http(`${receiver.url}/status/429?key=hunter2`),
    ...fields,
  });
  return (await cronce.recorded(name, 'failed'))[0].id;
}

const payroll = {
  limits: { ledger: { concurrent: 1 } },
  calendars: { desk: { include: 'target' } },
  schedules: [],
};
await cronce.post('/v1/apply', { source: 'payroll', ...payroll });
const theirs = await owing('theirs', 'payroll');
await cronce.put('stuck', {
  ...idle,
  source: 'payroll',
  pool: 'unserved',
  at: new Date().toISOString(),
  startWithin: '1s',
});
await cronce.recorded('stuck', 'missed');
const { id: catchUp } = await cronce.post('/v1/catch-up', { schedule: 'stuck' });
await cronce.post('/v1/tags/money/pause');

const doneBy = (who) => cronce.all('/v1/audit', { by: who.name });

describe("an editor changes nothing of another source's", () => {
  const nameFor = (path) =>
    ({
      schedules: 'theirs',
      occurrences: theirs,
      tags: 'money',
      limits: 'ledger',
      calendars: 'desk',
      'catch-ups': catchUp,
    })[path.replace('/v1', '').split('/')[1]] ?? editor.name;
  const BODIES = {
    '/v1/schedules/{name}': idle,
    '/v1/apply': { source: 'payroll', prune: true, schedules: [] },
    '/v1/occurrences/{id}/note': { note: 'mine' },
    '/v1/ack': { tag: 'money' },
    '/v1/catch-up': { tag: 'money' },
    '/v1/limits/{name}': { concurrent: 9 },
    '/v1/alerts/test': { schedule: 'theirs' },
    '/v1/preview': { cron: '@daily' },
  };
  /** These leave out what is not the caller's. */
  const NARROWED = {
    '/v1/ack': 200,
    '/v1/catch-up': 200,
    '/v1/tags/{tag}/resume': 200,
    '/v1/tags/{tag}/pause': 404,
  };

  test.for(ROUTES)('$method $path', async ({ method, path, role }) => {
    const who = await editorOf();
    const body = method === 'get' ? undefined : BODIES[path];
    const reply = await who.send(method.toUpperCase(), path.replace(/\{\w+\}/, nameFor(path)), body);
    expect(JSON.stringify(reply.body)).not.toContain('hunter2');
    expect(role === 'viewer' ? [200, 201, 400] : [NARROWED[path] ?? 403]).toContain(reply.status);
    expect(await doneBy(who)).toEqual([]);
  });

  test.for(PAGES.map(([method, path, role]) => ({ method, path, role })))(
    'the page $method $path',
    async ({ method, path, role }) => {
      const who = await editorOf();
      const send = (own, options) =>
        fetch(cronce.url + own, {
          redirect: 'manual',
          ...options,
          headers: { origin: cronce.url, ...options.headers },
        });
      const signedIn = await send('/sign-in', {
        method: 'POST',
        body: new URLSearchParams({ token: who.token }),
      });
      const name = { '/waiting': 'ledger', '/calendars': 'desk' }[path] ?? 'theirs';
      const [limit, calendar] = [
        await cronce.get('/v1/limits/ledger'),
        await cronce.get('/v1/calendars/desk'),
      ];
      const form = {
        name,
        revision: '1',
        timingKind: 'cron',
        cron: '@daily',
        kind: 'http',
        url: receiver.url,
        note: 'mine',
        concurrent: '9',
        version: calendar.version,
        seen: path === '/waiting' ? limit.updatedAt : '',
      };
      const reply = await send(`${path.replace(':param', nameFor(path))}?tag=money&revision=1`, {
        method,
        headers: { cookie: signedIn.headers.get('set-cookie').split(';')[0] },
        body: method === 'post' ? new URLSearchParams(form) : undefined,
      });
      expect(await reply.text()).not.toContain('hunter2');
      const isAimed =
        role !== 'viewer' &&
        /:param\/(?!(run|pause)$)|post.*(:param|new|waiting|calendars)/.test(`${method} ${path}`);
      expect(isAimed ? [403] : [200, 303, 400, 403, 404, 409]).toContain(reply.status);
      expect(await doneBy(who)).toEqual([]);
    },
  );
});

describe('the ways round', () => {
  const secret = '{{ secret.PAYROLL_KEY }}';
  const oauth = { type: 'oauth2', tokenUrl: receiver.url, clientId: 'a', clientSecret: 'b' };
  const steps = (step) => ({
    type: 'steps',
    steps: [
      { name: 'a', action },
      { name: 'b', action: step },
    ],
  });
  const sql = (connection) => ({ action: { type: 'sql', connection, sql: 'SELECT 1' } });

  test.for([
    [{ action: http(receiver.url, { headers: { a: secret } }) }, 'secret PAYROLL_KEY'],
    [{ action: http(receiver.url, { json: { deep: [secret] } }) }, 'secret PAYROLL_KEY'],
    [{ action: http(receiver.url, { signingSecret: secret }) }, 'secret PAYROLL_KEY'],
    [{ action: http(receiver.url, { auth: { ...oauth, clientSecret: secret } }) }, 'secret PAYROLL_KEY'],
    [{ action: http(receiver.url, { auth: { ...oauth, params: { a: secret } } }) }, 'secret PAYROLL_KEY'],
    [{ action: steps(http(`${receiver.url}/${secret}`)) }, 'secret PAYROLL_KEY'],
    [{ alerts: { webhook: `${receiver.url}/${secret}` } }, 'secret PAYROLL_KEY'],
    [{ alerts: { pagerduty: secret } }, 'secret PAYROLL_KEY'],
    [{ action: command('env') }, 'permission for commands'],
    [{ action: steps(command('env')) }, 'permission for commands'],
    [sql('postgres://app@127.0.0.1:1/app'), 'no password'],
    [sql('postgres://app:\t@127.0.0.1:1/app'), 'no password'],
    [{ action: steps({ type: 'handler', handler: 'payroll' }) }, 'handler "payroll"'],
    [sql('postgres://app:x@%2Fvar%2Frun/app'), 'socket'],
    [sql('postgres://app:x@127.0.0.1:1/app?sslkey=/etc/key'), 'a file'],
    [sql('{{secret.BILLING_DB}}?host=/var/run'), 'socket'],
    [{ action: { type: 'queue', queue: 'payroll' } }, 'own Redis'],
    [{ action: { type: 'queue', queue: 'payroll', connection: 'unix:///tmp/redis.sock' } }, 'socket'],
    [{ pool: 'payroll' }, 'pool "payroll"'],
    [{ limit: 'ledger' }, 'not shared'],
    [{ after: ['theirs'] }, 'not shared'],
    [{ calendar: 'desk' }, 'not shared'],
    [{ source: 'payroll' }, 'may change only'],
  ])('%j is refused by a put, an apply and a dry run', async ([{ source, ...fields }, cause]) => {
    const schedule = { name: 'sneaky', cron: '0 9 * * *', action, ...fields };
    for (const reply of [
      await editor.put('sneaky', { ...schedule, source }),
      await editor.send('POST', '/v1/apply', { source, schedules: [schedule] }),
      await editor.send('POST', '/v1/apply', { source, schedules: [schedule], dryRun: true }),
    ])
      expect([reply.status, reply.body.detail]).toEqual([403, expect.stringContaining(cause)]);
    expect((await cronce.request('GET', '/v1/schedules/sneaky')).status).toBe(404);
  });

  test('with the permissions, the same are taken', async () => {
    const who = await editorOf({ shared: ['pay*'], pools: ['web-*'], commands: true });
    const links = { limit: 'ledger', after: 'theirs', calendar: 'desk', pool: 'web-1' };
    const reply = await who.put('allowed', {
      cron: '0 9 1 2 *',
      roll: 'following',
      ...links,
      action: command('true'),
    });
    expect(reply).toMatchObject({ status: 201, body: { source: 'billing' } });
    for (const connection of [
      '{{secret.BILLING_DB}}',
      'postgres://app:{{secret.BILLING_DB}}@127.0.0.1:1/app?sslmode=require',
    ])
      expect((await editor.put('queried', { ...NEVER, ...sql(connection) })).status).toBeLessThan(300);
  });

  test("an edit cannot redirect a secret that an admin put in the editor's schedule", async () => {
    const guarded = (url) => ({ ...NEVER, source: 'billing', action: http(url, { headers: { a: secret } }) });
    await cronce.put('guarded', guarded(receiver.url));
    expect((await editor.put('guarded', guarded('http://127.0.0.1:1'))).status).toBe(403);
  });

  test("another source's name cannot be taken, even once it is deleted, and its old revisions stay masked", async () => {
    await cronce.put('coveted', { ...NEVER, source: 'payroll', action: http(`${receiver.url}/hunter2`) });
    const take = async () => [
      (await editor.put('coveted', idle)).status,
      (await editor.send('POST', '/v1/apply', { schedules: [{ name: 'coveted', ...idle }] })).status,
    ];
    expect(await take()).toEqual([403, 409]);
    await cronce.call('DELETE', '/v1/schedules/coveted');
    expect(await take()).toEqual([403, 403]);
    await cronce.put('coveted', { ...NEVER, source: 'billing', action: http(`${receiver.url}/handed-over`) });
    const changes = JSON.stringify((await editor.send('GET', '/v1/schedules/coveted/changes')).body);
    expect([changes.includes('handed-over'), changes.includes('hunter2')]).toEqual([true, false]);
  });

  test("limits and calendars are the editor's own to change, unless that would retime another source's schedules", async () => {
    const apply = (fields) => editor.send('POST', '/v1/apply', { schedules: [], ...fields });
    expect((await apply({ limits: { ledger: { concurrent: 9 } } })).status).toBe(409);
    expect((await apply({ calendars: { desk: { closed: ['2100-01-04'] } } })).status).toBe(409);
    expect((await apply({ calendars: { own: { include: 'desk' } } })).status).toBe(403);
    expect((await editor.send('PUT', '/v1/limits/crm', { rate: '5/s' })).body.source).toBe('billing');
    expect((await editor.send('DELETE', '/v1/limits/crm')).status).toBe(204);

    const edit = async (day) => (await editor.send('PUT', '/v1/calendars/own', { closed: [day] })).status;
    expect(await edit('2100-01-04')).toBe(201);
    await cronce.call('PUT', '/v1/calendars/wider', { include: 'own', source: 'payroll' });
    expect(await edit('2100-01-05')).toBe(403);
    await cronce.call('DELETE', '/v1/calendars/wider');
    await cronce.put('follower', {
      cron: '0 9 2 2 *',
      roll: 'following',
      calendar: 'own',
      source: 'payroll',
      action,
    });
    expect(await edit('2100-01-05')).toBe(403);
    await cronce.call('DELETE', '/v1/schedules/follower');
    expect(await edit('2100-01-05')).toBe(200);
  });

  test("what is done by tag takes in only the editor's own schedules", async () => {
    const tags = ['shared-tag'];
    const [own, other] = [
      await owing('own-debt', 'billing', { tags }),
      await owing('other-debt', 'payroll', { tags }),
    ];
    const plan = (await editor.send('POST', '/v1/catch-up', { tag: 'shared-tag' })).body;
    expect(plan).toMatchObject({
      runs: [{ for: own }],
      left: [{ id: other, reason: expect.stringContaining('not yours') }],
    });
    await cronce.finished(plan.runs[0].id);
    expect((await editor.send('POST', `/v1/catch-ups/${plan.id}/stop`)).status).toBe(200);
    expect((await editor.send('POST', '/v1/ack', { tag: 'shared-tag' })).body.count).toBe(1);
    expect((await cronce.get(`/v1/occurrences/${other}`)).unresolved).toBe(1);
    expect((await editor.send('POST', '/v1/tags/shared-tag/pause')).body.schedules).toEqual(['own-debt']);
  });
});

describe('tokens', () => {
  test('an editor with several sources must say which', async () => {
    const who = await editorOf({ sources: ['a', 'b'] });
    expect((await who.put('unsure', idle)).body.errors).toMatchObject([{ field: 'source' }]);
    expect((await who.put('unsure', { ...idle, source: 'b' })).body.source).toBe('b');
    expect((await who.put('unsure', { ...idle, source: 'a' })).status).toBe(409);
    expect((await who.send('DELETE', '/v1/schedules/unsure')).status).toBe(204);
  });

  test('any role may make a dry run, and sees no old credential in it', async () => {
    const viewer = await holder({ role: 'viewer' });
    const apply = { source: 'payroll', schedules: [{ name: 'theirs', ...idle }] };
    const { body } = await viewer.send('POST', '/v1/apply', { ...apply, dryRun: true });
    expect(body.differences.theirs).toContainEqual({
      field: 'action.url',
      before: '***',
      after: receiver.url,
    });
    for (const [path, request] of [
      ['/v1/apply', apply],
      ['/v1/catch-up', {}],
      ['/v1/ack', { tag: 'money' }],
      ['/v1/rewind', {}],
    ])
      for (const [dryRun, status] of [
        [true, 200],
        [false, 403],
        ['true', 403],
      ])
        expect((await viewer.send('POST', path, { ...request, dryRun })).status).toBe(status);
    expect(await doneBy(viewer)).toEqual([]);
  });

  test('what was read masked cannot be put back', async () => {
    const { body } = await editor.send('GET', '/v1/schedules/theirs');
    expect((await cronce.request('PUT', '/v1/schedules/theirs', body)).body.detail).toContain(
      'sees only a part',
    );
  });

  test('a token shows when it was last used, and stops working when it expires', async () => {
    const who = await holder({ role: 'viewer', expiresAt: '3s' });
    const listed = async () => (await cronce.get('/v1/tokens')).items.find(({ name }) => name === who.name);
    expect((await listed()).lastUsedAt).toBeUndefined();
    expect((await who.send('GET', '/v1/status')).status).toBe(200);
    await eventually(async () => (await listed()).lastUsedAt);
    await untilPast(Date.parse((await listed()).expiresAt) + 50);
    expect(await who.send('GET', '/v1/status')).toMatchObject({
      status: 401,
      body: { detail: expect.stringContaining('expired at') },
    });
  });

  test.for([
    [{ role: 'editor' }, 'sources'],
    [{ role: 'admin', sources: ['billing'] }, 'sources'],
    [{ role: 'editor', sources: ['a*b'] }, 'sources[0]'],
    [{ role: 'viewer', expiresAt: '2020-01-01' }, 'expiresAt'],
  ])('%j is refused', async ([fields, field]) => {
    expect(
      (await cronce.request('POST', '/v1/tokens', { name: 'bad', ...fields })).body.errors,
    ).toMatchObject([{ field }]);
  });
});

test("an editor calls only its own handlers, and does not alert the instance's channels", async () => {
  const caller = await editorOf({ handlers: ['billing-*'] });
  const calling = { ...NEVER, action: { type: 'handler', handler: 'billing-close' } };
  expect((await caller.put('calling', calling)).status).toBe(201);
  expect((await caller.send('POST', '/v1/alerts/test', {})).status).toBe(403);
});
