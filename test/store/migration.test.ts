import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { beforeAll, describe, expect } from 'vitest';
import { createScheduler } from '../../src/index.ts';
import { FROM_1 } from '../../src/store/format/migrations/from-1.ts';
import { verify } from '../faults/harness/verify.ts';
import { createWorld } from '../faults/harness/world.ts';
import { http, NEVER, PROGRAM, startCronce } from '../support/cronce.ts';
import { fillFormat1 } from '../support/format-1.ts';
import { freePort, startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { fakeClock, startRedis, SYNCED } from '../support/redis.ts';
import { buildCommit, FORMAT_1_COMMIT } from '../support/release.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const FIXTURE = JSON.parse(readFileSync(new URL('format-1/answers.json', import.meta.url), 'utf8'));
const QUIET = { fire: false, lease: '2s', log: pino({ enabled: false }) };

const shared = fileScope();
let released;
beforeAll(() => void (released = buildCommit(shared, FORMAT_1_COMMIT)));

/** A Redis with the fixture, on the day that it was saved, so that nothing in it has expired. */
function startFixture(scope) {
  const dir = scope.folder();
  copyFileSync(new URL('format-1/dump.rdb', import.meta.url), join(dir, 'dump.rdb'));
  writeFileSync(join(dir, 'offset'), `-${Math.floor((Date.now() - FIXTURE.savedAt) / 1000)}`);
  return startRedis(scope, { dir, env: fakeClock(join(dir, 'offset')) });
}

describe.concurrent('from format 1', { timeout: 180_000 }, () => {
  test('days stay real time, and a failure is unresolved only if nothing has succeeded since', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const old = await startCronce(scope, { redis, program: released });
    const fortnightly = { every: '2w', startAt: '2100-03-05 09:00', action: http(receiver.url) };
    await old.put('london', { ...fortnightly, timezone: 'Europe/London' });
    await old.put('utc', fortnightly);
    const dated = (status) => ({
      every: '1s',
      action: http(`${receiver.url}/status/${status}?d={{scheduledDate}}`),
    });
    for (const name of ['failing', 'mended']) await old.put(name, dated(403));
    await old.recorded('mended', 'failed');
    await old.put('mended', dated(200));
    await old.recorded('mended', 'succeeded');
    await old.put('failing', { ...dated(403), enabled: false });
    await old.put('mended', { ...dated(200), enabled: false });
    await old.stop();

    const cronce = await startCronce(scope, { redis, prefix: old.prefix });
    const { length } = await cronce.history('failing', { outcome: 'failed' });
    expect(length).toBeGreaterThan(0);
    expect(await cronce.history('failing', { outcome: 'failed', unresolved: true })).toHaveLength(length);
    expect(await cronce.history('mended', { outcome: 'failed', unresolved: true })).toEqual([]);
    expect((await cronce.all('/v1/schedules')).slice(1)).toMatchObject([
      { every: '336h' },
      {},
      { every: '2w' },
    ]);
  });

  test('a catch-up does not believe that an old 404 had no effect', async ({ scope }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const old = await startCronce(scope, { redis, program: released });
    const [gone, at] = [http(`${receiver.url}/status/404`), new Date(Date.now() + 2000).toISOString()];
    const steps = [http(receiver.url), gone].map((action, index) => ({ name: `step${index}`, action }));
    const actions = { gone, steps: { type: 'steps', steps }, refused: http(`${receiver.url}/status/403`) };
    await old.post('/v1/apply', {
      schedules: Object.entries(actions).map(([name, action]) => ({ name, at, action })),
    });
    for (const name of Object.keys(actions)) await old.recorded(name, 'failed');
    await old.stop();

    const cronce = await startCronce(scope, { redis, prefix: old.prefix });
    expect((await cronce.post('/v1/catch-up', { dryRun: true })).runs).toMatchObject([
      { schedule: 'refused' },
    ]);
    expect(await cronce.all('/v1/occurrences', { effect: 'none' })).toMatchObject([{ schedule: 'refused' }]);
  });

  test('the index that an old 404 moves to is renamed with it, so that no later portion overwrites it', () => {
    const effects = { renames: {}, unresolved: [], unproven: [] };
    const detail = '{"code":"not_found","reason":"","result":{"status":404}}';
    const line = ['schedule/failed/permanent/none', 1, 1, 1, '', 1, 1, 'billing', '', detail, '', ''].join(
      '\t',
    );
    FROM_1.rewrites.records('gone@20270101T000000Z', line, effects, '1');
    expect(effects.renames).toMatchObject({
      'kind:schedule/failed/permanent/possible': 'category:schedule/failed/permanent/possible',
      'kind:schedule/failed/permanent/possible#billing':
        'category:schedule/failed/permanent/possible#billing',
    });
  });

  test('a one-off that ran and has expired comes back from a file without an alert', async ({ scope }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const old = await startCronce(scope, { redis, program: released });
    const done = {
      at: new Date(Date.now() + 2000).toISOString(),
      retention: { age: '1s' },
      action: http(receiver.url),
    };
    await old.put('done', done);
    await old.recorded('done', 'succeeded');
    await old.stop();

    const cronce = await startCronce(scope, { redis, prefix: old.prefix });
    await eventually(async () => (await cronce.all('/v1/schedules')).length === 0, 60_000);
    expect(await cronce.put('done', done)).toMatchObject({ health: 'healthy', unresolved: 0 });
  });

  test('a store that the release wrote is whole, and fires on', async ({ scope }) => {
    const [redis, receiver] = [await startFixture(scope), await startReceiver(scope)];
    const reader = await createScheduler({ redis: redis.url, ...QUIET });
    scope.defer(() => reader.close());
    const api = reader.api({ token: 'admin' });
    const get = (path, token) =>
      api.request(`/v1/${path}`, { headers: { authorization: `Bearer ${token}` } });
    for (const [path, answer] of Object.entries(FIXTURE.answers))
      expect(await (await get(path, 'admin')).json(), path).toMatchObject(answer);
    expect((await get('status', FIXTURE.token)).status).toBe(200);
    expect(await reader.status()).toMatchObject({
      alerts: { owed: FIXTURE.owed },
      totals: { occurrences: FIXTURE.records },
      store: { format: 2 },
    });
    expect(Object.values(FIXTURE.records)).not.toContain(0);
    expect((await redis.admin.keys('*')).filter((key) => /:(old|kind):/.test(key))).toEqual([]);

    const [pending] = (await reader.history({ schedule: 'pending' })).items;
    expect((await reader.run('pending', { idempotencyKey: 'once' })).id).toBe(pending.id);
    await expect(reader.run('pending')).rejects.toThrow('about to run');
    await reader.cancel(pending.id);
    expect((await reader.run('pending')).outcome).toBe('pending');

    const cronce = await startCronce(scope, {
      redis,
      prefix: 'cronce',
      args: ['--lease', '2s', '--alert-webhook', `${receiver.url}/all`],
      env: { CRONCE_SECRET_RECEIVER: receiver.url, CRONCE_SECRET_HOOK: `${receiver.url}/own` },
    });
    const told = (path) =>
      receiver.arrivals.some(({ url, body }) => url === path && body.includes('refused is unhealthy'));
    await eventually(() => told('/all') && told('/own'), 90_000);
    await eventually(() => receiver.of('ticking').length > 0 && receiver.of('running').length > 0);
    expect((await cronce.history('running'))[0].failure.code).toBe('instance_died');
    expect(receiver.of('paused')).toEqual([]);
  });

  test('a migration that is killed, with its Redis, is finished by one of several others', async ({
    scope,
  }) => {
    const [redis, count] = [await startRedis(scope, { args: SYNCED }), 60_000];
    await fillFormat1(redis.admin, count);
    const doomed = startProcess(scope, process.execPath, [
      PROGRAM,
      ...`serve --port 0 --redis ${redis.url} --data-dir ${scope.folder()}`.split(' '),
    ]);
    await eventually(
      async () => (await redis.admin.exists('{cronce}:records', '{cronce}:old:records')) === 2,
    );
    await doomed.stop('SIGKILL');
    await redis.kill();
    await redis.start();
    expect(await redis.admin.hget('{cronce}:meta', 'format')).toBe('1-to-2');
    await expect(startCronce(scope, { redis, prefix: 'cronce', program: released })).rejects.toThrow(
      'upgrade cronce',
    );

    const others = await Promise.all([0, 1, 2].map(() => startCronce(scope, { redis, prefix: 'cronce' })));
    expect(others.filter(({ lines }) => lines.join().includes('migrating the store'))).toHaveLength(1);
    const records = await others[0].all('/v1/occurrences', { tag: 'billing' });
    expect(records.filter(({ outcome }) => outcome === 'succeeded')).toHaveLength(count);
  });

  test('a private store is copied first, and the release can go back to the copy', async ({ scope }) => {
    const receiver = await startReceiver(scope);
    const old = await startCronce(scope, { program: released });
    const { dataDir } = old;
    const before = await old.perform(http(receiver.url));
    await old.stop('SIGKILL');

    const upgraded = await startCronce(scope, { dataDir });
    expect(await upgraded.get(`/v1/occurrences/${before.id}`)).toMatchObject(before);
    await upgraded.put('later', { ...NEVER, action: http(receiver.url) });
    await upgraded.stop('SIGTERM');
    expect(readdirSync(dataDir).filter((name) => name.startsWith('redis'))).toEqual([
      'redis',
      'redis-format-1',
    ]);

    rmSync(join(dataDir, 'redis'), { recursive: true });
    renameSync(join(dataDir, 'redis-format-1'), join(dataDir, 'redis'));
    const again = await startCronce(scope, { dataDir, program: released });
    expect((await again.all('/v1/schedules')).map(({ name }) => name)).toEqual([before.schedule]);
    expect((await again.get('/v1/status')).store.lastResetAt).not.toBeNull();
  });

  test('a rolling upgrade under load waits for the last old instance, and loses nothing', async ({
    scope,
  }) => {
    const world = await createWorld(scope, { program: released, schedules: 200, periods: [3] });
    const starting = [];
    for (const member of world.members) {
      await member.cronce.stop('SIGTERM');
      const url = `http://127.0.0.1:${await freePort()}`;
      starting.push(member.start({ program: PROGRAM, port: new URL(url).port }));
      if (starting.length === world.members.length) break;
      await eventually(async () => (await (await fetch(`${url}/readyz`)).text()).includes('older release'));
      expect((await fetch(`${url}/healthz`)).status).toBe(200);
      await world.firing();
    }
    await Promise.all(starting);
    const { violations, outcomes } = await verify(world);
    expect([violations, outcomes.lost]).toEqual([[], undefined]);
  });
});

test('a store from a later release is refused, and left alone', async ({ scope }) => {
  const redis = await startRedis(scope);
  await redis.admin.hset('{cronce}:meta', 'store', 'later', 'format', '3');
  await expect(createScheduler({ redis: redis.url, ...QUIET })).rejects.toThrow(/format 3.*upgrade cronce/);
  expect(await redis.admin.keys('*')).toEqual(['{cronce}:meta']);
});
