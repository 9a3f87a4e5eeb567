import { describe, expect } from 'vitest';
import { ROUTES } from '../../src/api/routes/index.ts';
import { permits, ROLES } from '../../src/model/access.ts';
import { command, http, NEVER, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';

const shared = fileScope();
const redis = await startRedis(shared);
const receiver = await startReceiver(shared);
const cronce = await startCronce(shared, { redis });
const idle = { ...NEVER, action: http(receiver.url) };
const bearer = {};
for (const role of ROLES) {
  bearer[role] = {
    authorization: `Bearer ${(await cronce.post('/v1/tokens', { name: `a-${role}`, role, sources: role === 'editor' ? ['api'] : undefined })).token}`,
  };
}
const names = (items) => items.map(({ name, schedule }) => name ?? schedule);

describe('tokens and roles', () => {
  const OPERATIONS = /\/(run|pause|resume|cancel|note|test|ack|catch-up|stop)$/;

  test.for(ROUTES)('$method $path', async ({ method, path }) => {
    const viewable =
      (method === 'get' && !/tokens|secret/.test(path)) || /(sign-in-links|preview)$/.test(path);
    const needed = viewable
      ? 'viewer'
      : OPERATIONS.test(path)
        ? 'operator'
        : /tokens|secret|rewind/.test(path)
          ? 'admin'
          : 'editor';
    // An editor may test only one schedule's channels.
    const body = path.endsWith('/test') ? { schedule: 'absent' } : undefined;
    const statusFor = async (headers) =>
      (await cronce.request(method.toUpperCase(), path.replace(/\{\w+\}/, 'absent'), body, headers)).status;
    expect(await statusFor({ authorization: '' })).toBe(401);
    expect(await statusFor({ authorization: 'Bearer wrong' })).toBe(401);
    for (const role of ROLES) {
      expect(permits(role, needed) ? [200, 201, 204, 400, 404] : [403]).toContain(
        await statusFor(bearer[role]),
      );
    }
  });

  test('health, readiness and the OpenAPI document need no token', async () => {
    for (const path of ['/healthz', '/readyz', '/openapi.json'])
      expect((await fetch(cronce.url + path)).status).toBe(200);
  });

  test('a token is stored hashed, names its user, and can be revoked', async () => {
    const { token } = await cronce.post('/v1/tokens', { name: 'ci', role: 'admin' });
    const headers = { authorization: `Bearer ${token}` };
    await cronce.call('PUT', '/v1/schedules/by-ci', idle, headers);
    expect(await cronce.all('/v1/schedules/by-ci/changes')).toMatchObject([{ by: 'ci' }]);
    expect(JSON.stringify(await redis.admin.hgetall(`{${cronce.prefix}}:tokens`))).not.toContain(token);
    expect((await cronce.request('POST', '/v1/tokens', { name: 'ci', role: 'viewer' })).status).toBe(409);
    await cronce.call('DELETE', '/v1/tokens/ci');
    expect((await cronce.request('GET', '/v1/status', undefined, headers)).status).toBe(401);
  });

  test('literal credentials are shown to admins only', async () => {
    const action = http('https://ops:hunter2@billing.example/?api_key=k-12345', {
      headers: { Authorization: 'Bearer abcdef123' },
    });
    await cronce.put('guarded', { ...NEVER, action });
    for (const path of ['/v1/schedules', '/v1/schedules/guarded', '/v1/schedules/guarded/changes']) {
      expect(JSON.stringify(await cronce.call('GET', path, undefined, bearer.operator))).not.toMatch(
        /hunter2|k-12345|abcdef123/,
      );
      expect(JSON.stringify(await cronce.get(path))).toContain('hunter2');
    }
  });

  test('beyond loopback, commands are taken only with --allow-commands', async ({ scope }) => {
    const definition = { ...NEVER, action: command('true') };
    const closed = await startCronce(scope, {
      redis,
      args: ['--host', '0.0.0.0'],
      env: { CRONCE_ALLOW_COMMANDS: 'false' },
    });
    expect((await closed.request('PUT', '/v1/schedules/shell', definition)).status).toBe(403);
    expect(
      (await closed.request('POST', '/v1/apply', { schedules: [{ name: 'shell', ...definition }] })).status,
    ).toBe(403);
    const open = await startCronce(scope, { redis, args: ['--host', '0.0.0.0', '--allow-commands'] });
    expect((await open.request('PUT', '/v1/schedules/shell', definition)).status).toBe(201);
  });
});

describe('schedules', () => {
  test('PUT creates, replaces, honours If-Match, and takes back what GET gave', async () => {
    const put = (body, headers = {}) => cronce.request('PUT', '/v1/schedules/report', body, headers);
    const created = await put(idle);
    expect(created).toMatchObject({
      status: 201,
      body: { revision: 1, timezone: 'UTC', timeout: '5m', health: 'healthy' },
    });
    const { timing, ...view } = created.body;
    expect(timing).toEqual({ before: null, after: view.nextAt, skipped: [], missed: [] });
    expect(await put(created.body)).toMatchObject({ status: 200, body: view });
    const etag = { 'if-match': created.headers.get('etag') };
    expect(await put({ ...idle, tags: ['a'] }, etag)).toMatchObject({ status: 200, body: { revision: 2 } });
    expect((await put({ ...idle, tags: ['b'] }, etag)).status).toBe(412);
    expect((await put(idle, { 'if-none-match': '*' })).status).toBe(412);
    expect((await cronce.request('DELETE', '/v1/schedules/report', undefined, etag)).status).toBe(412);
    expect((await cronce.request('DELETE', '/v1/schedules/report')).status).toBe(204);
    expect((await cronce.request('GET', '/v1/schedules/report')).status).toBe(404);
  });

  test('bad input is a problem that names each bad field', async () => {
    const bad = {
      cron: '0 0 30 2 *',
      timezone: 'BST',
      timout: '1m',
      retries: 3,
      action: { type: 'http', url: 'billing' },
    };
    const { status, headers, body } = await cronce.request('PUT', '/v1/schedules/bad', bad);
    expect([status, headers.get('content-type')]).toEqual([400, 'application/problem+json']);
    expect(Object.fromEntries(body.errors.map(({ field, message }) => [field, message]))).toEqual({
      cron: expect.stringContaining('can never fire'),
      timezone: expect.stringContaining('IANA'),
      timout: 'unknown field; did you mean "timeout"?',
      retries: expect.stringContaining('no retries'),
      'action.url': expect.stringContaining('http://'),
    });
  });

  test.for([
    ['PUT', '/v1/schedules/x', '{"cron":', 400],
    ['PUT', '/v1/schedules/x', '[]', 400],
    ['PUT', '/v1/schedules/x', { ...idle, name: 'y' }, 400],
    ['PUT', '/v1/schedules/a%20b', idle, 400],
    ['PUT', '/v1/schedules/x', `{"action":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, 400],
    ['PUT', '/v1/schedules/x', { ...idle, description: 'x'.repeat(2_000_000) }, 413],
    ['POST', '/v1/apply', { schedules: Array.from({ length: 100_001 }, () => ({})) }, 400],
    ['GET', '/v1/schedules/%ED%A0%BD', undefined, 404],
    ['GET', '/v1/occurrences/x@20271345T000000Z', undefined, 404],
    ['GET', '/v1/occurrences?limit=1001', undefined, 400],
    ['GET', '/v1/occurrences?outcome=broken', undefined, 400],
    ['GET', '/v1/occurrences?shedule=x', undefined, 400],
    ['GET', '/v1/occurrences?cursor=zzz', undefined, 400],
    ['GET', '/v1/preview?cron=@daily&count=1001', undefined, 400],
    ['GET', '/v1/preview?cron=02:30', undefined, 400],
    ['GET', '/v2', undefined, 404],
  ])('%s %s is refused (%#)', async ([method, path, body, status]) => {
    expect(await cronce.request(method, path, body)).toMatchObject({
      status,
      body: { status, detail: expect.any(String) },
    });
  });

  test('apply writes all or nothing, and touches only its own source', async () => {
    const list = (...all) => all.map((name) => ({ name, ...idle }));
    const apply = (body) => cronce.request('POST', '/v1/apply', body);
    const inSource = async (source) => names(await cronce.all('/v1/schedules', { source }));
    await apply({ source: 'team-a', schedules: list('a1', 'a2', 'a3') });
    await apply({ source: 'team-b', schedules: list('b1') });

    const edit = {
      source: 'team-a',
      prune: true,
      schedules: [...list('a1', 'a4'), { ...list('a2')[0], timeout: '1m' }],
    };
    const failing = (extra) => apply({ ...edit, schedules: [...edit.schedules, extra] });
    expect(await failing({ name: 'a5' })).toMatchObject({ status: 400 });
    expect(await failing(list('a1')[0])).toMatchObject({
      status: 400,
      body: { errors: [{ field: 'schedules[3].name' }] },
    });
    expect(await failing({ ...list('b1')[0], timeout: '1m' })).toMatchObject({ status: 409 });
    expect(await failing(list('b1')[0])).toMatchObject({ status: 409 });
    expect((await apply({ source: 'team-a', schedules: list('b1') })).body.unchanged).toEqual(['b1']);
    await cronce.post('/v1/schedules/a3/pause', { note: 'incident' });
    const plan = await apply({ ...edit, dryRun: true });
    expect(plan.body).toEqual({
      limits: { created: [], updated: [], unchanged: [], deleted: [] },
      calendars: { created: [], updated: [], unchanged: [], deleted: [], differences: {} },
      created: ['a4'],
      timings: { a4: { before: null, after: '2190-01-01T00:00:00.000Z', skipped: [], missed: [] } },
      updated: ['a2'],
      unchanged: ['a1'],
      deleted: ['a3'],
      differences: { a2: [{ field: 'timeout', before: '5m', after: '1m' }] },
    });
    expect(await inSource('team-a')).toEqual(['a1', 'a2', 'a3']);

    expect((await apply(edit)).body).toEqual(plan.body);
    expect([await inSource('team-a'), await inSource('team-b')]).toEqual([['a1', 'a2', 'a4'], ['b1']]);
    await apply({ source: 'team-a', schedules: list('a3') });
    expect((await cronce.get('/v1/schedules/a3')).paused).toMatchObject({ note: 'incident' });
  });

  test('preview gives the meaning and the next times', async () => {
    expect(
      await cronce.get(
        '/v1/preview?cron=30+1+*+*+*&timezone=Europe/London&after=2027-03-27T00:00:00Z&count=3',
      ),
    ).toEqual({
      description: 'At 01:30',
      times: ['2027-03-27T01:30:00.000Z', '2027-03-28T01:00:00.000Z', '2027-03-29T00:30:00.000Z'],
    });
  });
});

describe('lists', async () => {
  const own = await startCronce(shared, { redis });
  const statuses = { 'eu-invoices': 200, 'us-invoices': 403, 'invoice-inventory': 503, Backup: 200 };
  const runs = [];
  for (const [name, status] of Object.entries(statuses)) {
    const fields = {
      tags: name.includes('-invoices') ? ['billing'] : [],
      description: name === 'Backup' ? 'Sauvegarde générale' : undefined,
    };
    await own.put(name, { ...NEVER, ...fields, action: http(`${receiver.url}/status/${status}`) });
    runs.push(await own.finished((await own.run(name)).id));
  }

  test.for([
    [{}, ['Backup', 'eu-invoices', 'invoice-inventory', 'us-invoices']],
    [{ tag: 'billing' }, ['eu-invoices', 'us-invoices']],
    [{ health: 'unhealthy' }, ['invoice-inventory', 'us-invoices']],
    [{ tag: 'billing', health: 'healthy' }, ['eu-invoices']],
    [{ search: 'inv' }, ['invoice-inventory', 'eu-invoices', 'us-invoices']],
    [{ search: 'US-inv' }, ['us-invoices']],
    [{ search: 'GÉNÉ' }, ['Backup']],
  ])('schedules by %j', async ([query, expected]) => {
    expect(names(await own.all('/v1/schedules', { ...query, limit: 1 }))).toEqual(expected);
  });

  test.for([
    [{}, [3, 2, 1, 0]],
    [{ schedule: 'Backup' }, [3]],
    [{ schedule: 'Backup', outcome: 'failed' }, []],
    [{ tag: 'billing' }, [1, 0]],
    [{ tag: 'billing', outcome: 'failed' }, [1]],
    [{ class: 'transient,permanent' }, [2, 1]],
    [{ effect: 'none' }, [1]],
    [{ trigger: 'schedule' }, []],
    [{ since: runs[1].requestedAt, until: runs[2].requestedAt }, [2, 1]],
  ])('occurrences by %j', async ([query, expected]) => {
    const found = await own.all('/v1/occurrences', { ...query, limit: 1 });
    expect(found.map(({ id }) => id)).toEqual(expected.map((index) => runs[index].id));
  });

  test('upcoming pages through schedules that share an instant, and leaves out the paused', async () => {
    await own.put('sooner', { ...idle, at: '2189-01-01T00:00:00Z', pool: 'other' });
    await own.post('/v1/schedules/eu-invoices/pause');
    expect(names(await own.all('/v1/upcoming', { limit: 1 }))).toEqual([
      'sooner',
      'Backup',
      'invoice-inventory',
      'us-invoices',
    ]);
  });

  test('every reply that is read has the shape that the OpenAPI document gives it', async () => {
    const document = await own.get('/openapi.json');
    for (const { method, path, replies } of ROUTES) {
      expect(Object.keys(document.paths[path][method].responses)).toEqual([
        ...Object.keys(replies),
        'default',
      ]);
    }
    await own.call('PUT', '/v1/limits/eu-invoices', { rate: '1/s' });
    await own.call('PUT', '/v1/calendars/eu-invoices', { include: 'target', closed: ['2100-01-04'] });
    await own.put('owed', { at: new Date().toISOString(), action: http(`${receiver.url}/status/403`) });
    const [owed] = await own.recorded('owed', 'failed');
    const catchUp = await own.post('/v1/catch-up', { schedule: 'owed' });
    for (const { path, replies } of ROUTES.filter(({ method }) => method === 'get')) {
      const filled = path
        .replace('{name}', 'eu-invoices')
        .replace('{id}', path.includes('catch-ups') ? catchUp.id : owed.id)
        .replace('preview', 'preview?cron=@daily');
      expect(replies[200].safeParse(await own.get(filled)).error).toBeUndefined();
    }
  });
});
