import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect } from 'vitest';
import { createScheduler } from '../../src/index.ts';
import { everySecond, http, instantsIn, NEVER, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis, SYNCED } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { makeCertificate } from '../support/tls.ts';
import { freePort } from '../support/process.ts';
import { eventually, untilPast } from '../support/wait.ts';
import { ABORTING_COMMANDS, abortScripts, FAULTS } from './harness/faults.ts';
import { failOver } from './harness/stores.ts';
import { verify } from './harness/verify.ts';
import { createWorld } from './harness/world.ts';

/** `npm run faults` makes it minutes. */
const OUTAGE = Number(process.env.OUTAGE_SECONDS ?? 7) * 1000;

describe.concurrent('Redis', { timeout: 240_000 + OUTAGE }, () => {
  test('away for longer than a lease while a long action runs: its true outcome is kept', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope, { args: SYNCED }), await startReceiver(scope)];
    const first = await startCronce(scope, { redis, args: ['--lease', '3s'] });
    await startCronce(scope, { redis, prefix: first.prefix, args: ['--lease', '3s'] });
    const slower = await startReceiver(scope);
    for (const [name, { url }] of Object.entries({ during: receiver, after: slower })) {
      await first.put(name, { ...NEVER, timeout: '1h', action: http(`${url}/hang`) });
      await first.run(name);
    }
    await eventually(() => receiver.arrivals.length + slower.arrivals.length === 2);
    await redis.kill();
    await eventually(async () => (await first.request('GET', '/readyz')).status === 503);
    receiver.release();
    await untilPast(Date.now() + OUTAGE);
    await redis.start();
    await first.recorded('during', 'succeeded');
    await untilPast(Date.now() + 5000);
    expect(await first.history('after')).toMatchObject([{ outcome: 'running' }]);
    slower.release();
    await first.recorded('after', 'succeeded');
  });

  test('restored from a snapshot: a true outcome replaces "lost" inside a stretch, and overlap holds', async ({
    scope,
  }) => {
    const redis = await startRedis(scope);
    let hang = false;
    const waiting = [];
    const receiver = await startReceiver(scope, {
      answer: (arrival, response) => hang && waiting.push({ arrival, response }),
    });
    const cronce = await startCronce(scope, { redis });
    await cronce.put('billing', { every: '1s', action: http(receiver.url) });
    await cronce.recorded('billing', 'succeeded');
    await redis.admin.save();
    const savedAt = Date.now();
    await cronce.recorded('billing', 'succeeded', 3);
    hang = true;
    const { arrival, response } = await eventually(() => waiting[0]);
    hang = false;
    await redis.kill();
    await redis.start();
    const restoredAt = Date.now();

    await eventually(async () => (await cronce.history('billing')).at(-1).failure.code === 'overlap');
    expect(await cronce.get(`/v1/occurrences/${arrival.key}`)).toMatchObject({
      outcome: 'lost',
      failure: { code: 'store_reset' },
    });
    response.end();
    await eventually(
      async () => (await cronce.get(`/v1/occurrences/${arrival.key}`)).outcome === 'succeeded',
    );
    const records = await cronce.history('billing');
    const index = records.findIndex(({ id }) => id === arrival.key);
    expect(records.slice(index - 1, index + 2).map(({ outcome }) => outcome)).toEqual([
      'lost',
      'succeeded',
      'lost',
    ]);
    expect(instantsIn(records)).toEqual(everySecond(instantsIn(records)));
    const missed = instantsIn(records.filter(({ outcome }) => outcome === 'missed'));
    expect(missed.filter((instant) => savedAt < instant && instant <= restoredAt)).toEqual([]);
    expect(cronce.lines.join()).toContain('may have forgotten claims');
  });

  test('restored from a snapshot: a run that was pending or running in it is lost, and does not start again', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const cronce = await startCronce(scope, { redis });
    await cronce.put('was-pending', { ...NEVER, pool: 'later', action: http(receiver.url) });
    await cronce.put('was-running', { ...NEVER, action: http(`${receiver.url}/hang`) });
    const runs = [await cronce.run('was-pending'), await cronce.run('was-running')];
    await eventually(() => receiver.arrivals.length === 1);
    await redis.admin.save();
    receiver.release();
    await startCronce(scope, { redis, prefix: cronce.prefix, args: ['--pools', 'later'] });
    for (const { id } of runs) await cronce.finished(id);
    await redis.kill();
    await redis.start();
    for (const { id } of runs)
      expect((await cronce.finished(id)).failure).toMatchObject({ code: 'store_reset', effect: 'possible' });
    expect(receiver.arrivals).toHaveLength(2);
  });

  test('restored from before a run by hand that is still going: another for that occurrence needs force', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const cronce = await startCronce(scope, { redis });
    await cronce.put('rerun', { cron: '0 0 1 1 *', overlap: 'allow', action: http(`${receiver.url}/hang`) });
    await redis.admin.save();
    const { id } = await cronce.run('rerun', { for: '2020-01-01', force: true });
    await eventually(() => receiver.arrivals.length === 1);
    await redis.kill();
    await redis.start();
    receiver.release();
    await cronce.recorded('rerun', 'succeeded');
    const { status, body } = await cronce.request('POST', '/v1/schedules/rerun/run', { for: '2020-01-01' });
    expect([status, body.detail]).toEqual([409, expect.stringContaining(`${id} succeeded`)]);
  });

  test('full: nothing starts, while outcomes, pauses and leases are still written', async ({ scope }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const cronce = await startCronce(scope, { redis });
    await cronce.put('long', { ...NEVER, action: http(`${receiver.url}/hang`) });
    await cronce.put('frequent', { every: '1s', action: http(receiver.url) });
    await cronce.run('long');
    await eventually(() => receiver.of('long').length === 1);
    await redis.admin.config('SET', 'maxmemory', '1');
    const fullAt = Date.now();
    receiver.release();
    await cronce.recorded('long', 'succeeded');
    await cronce.post('/v1/schedules/long/pause');
    expect((await cronce.request('POST', '/v1/schedules/long/run')).body.detail).toContain('is full');
    await untilPast(fullAt + 3000);
    expect(await cronce.get('/v1/status')).toMatchObject({
      problems: [expect.stringContaining('is full, so nothing can start')],
      instances: [{ id: cronce.instance }],
    });
    expect(
      receiver.arrivals.filter(({ headers }) => Date.parse(headers['cronce-scheduled-for']) > fullAt),
    ).toEqual([]);
    await redis.admin.config('SET', 'maxmemory', '0');
    await cronce.recorded('frequent', 'missed');
    await eventually(() => receiver.arrivals.at(-1).at > fullAt + 3000);
    const instants = instantsIn(await cronce.history('frequent'));
    expect(instants).toEqual(everySecond(instants));
  });

  test('emptied: instances say so, and do not carry on, until it is restored', async ({ scope }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const cronce = await startCronce(scope, { redis });
    await cronce.put('billing', { every: '1s', action: http(receiver.url) });
    await redis.admin.save();
    await redis.admin.flushdb();
    await eventually(() =>
      cronce.logs().some(({ level, msg }) => level === 'error' && msg.includes('was emptied')),
    );
    await eventually(async () => (await cronce.request('GET', '/readyz')).status === 503);
    const emptied = expect.stringContaining('was emptied');
    expect(await cronce.get('/v1/status')).toMatchObject({
      problems: [emptied],
      store: { reachable: false },
    });
    expect(await cronce.request('GET', '/v1/schedules')).toMatchObject({
      status: 503,
      body: { detail: emptied },
    });
    await redis.kill();
    await redis.start();
    await cronce.recorded('billing', 'succeeded');
  });

  test('its clock steps back and forward: nothing fires twice, even for a schedule that is re-created', async ({
    scope,
  }) => {
    const world = await createWorld(scope, { store: 'Redis with a stepping clock' });
    await world.firing();
    await world.store.stepClock(-5);
    await world.api.call('DELETE', '/v1/schedules/s1');
    await world.api.put('s1', world.schedules[1]);
    await world.firing();
    await world.store.stepClock(300);
    const { violations, outcomes } = await verify(world);
    expect(violations).toEqual([]);
    expect(outcomes.missed).toBeGreaterThan(60 * 100);
  });

  test('scripts that it aborts half-way lose nothing', async ({ scope }) => {
    const world = await createWorld(scope, { lease: '15s' });
    for (const command of ABORTING_COMMANDS) {
      await abortScripts(world, command, 1500);
      await world.firing();
    }
    const { violations, outcomes } = await verify(world);
    expect([violations, outcomes.lost]).toEqual([[], undefined]);
  });

  test('a run from a torn end of its log, which it replays a restart later, does not start', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope, { args: SYNCED }), await startReceiver(scope)];
    const start = (...args) =>
      startCronce(scope, { redis, prefix: 'torn', args: ['--lease', '5s', ...args] });
    const first = await start();
    await first.put('billing', { ...NEVER, pool: 'later', action: http(receiver.url) });
    const { id } = await first.run('billing');
    await Promise.all([first.stop('SIGKILL'), redis.kill()]);
    const log = join(redis.dir, 'appendonlydir/appendonly.aof.1.incr.aof');
    const written = readFileSync(log);
    truncateSync(log, written.indexOf('EXEC', written.indexOf(id)));
    await redis.start();
    const cronce = await start();
    await eventually(async () => (await cronce.get('/v1/status')).store.lastResetAt);
    expect(await cronce.history('billing')).toEqual([]);

    await eventually(async () => (await cronce.request('GET', '/readyz')).status === 200);
    await redis.kill();
    await redis.start();
    await start('--pools', 'later');
    expect([(await cronce.finished(id)).outcome, receiver.arrivals]).toEqual(['lost', []]);
  });

  test.for(["Redis's log is cut short", "Redis's clock leaps ahead, and is put back"])(
    '%s, and no promise is broken',
    async (fault, { scope }) => {
      const world = await createWorld(scope, { store: 'Redis with a stepping clock' });
      await world.firing();
      await FAULTS[fault].inflict({ world, pick: ([first]) => first });
      expect((await verify(world)).violations).toEqual([]);
    },
  );

  test.for(['Sentinel', 'Cluster'])('a %s failover breaks no promise', async (store, { scope }) => {
    const world = await createWorld(scope, { store });
    // The primary has a write that no replica gets, so the failover forgets something.
    const { admin } = await world.store.primary();
    await failOver(world.store, async () => {
      await admin.acl('SETUSER', 'default', '-psync', '-sync');
      await admin.client('KILL', 'TYPE', 'replica');
      await world.api.put('forgotten', { ...NEVER, action: http(world.receiver.url) });
      await untilPast(Date.now() + 600);
    });
    const { violations, outcomes } = await verify(world);
    expect(violations).toEqual([]);
    expect(outcomes.lost).toBeGreaterThan(0);
  });

  test('an old primary that one instance can still reach starts nothing', async ({ scope }) => {
    const world = await createWorld(scope, { store: 'Sentinel' });
    const [old, stranded] = [await world.store.primary(), world.members[2]];
    await stranded.cronce.stop('SIGTERM');
    await stranded.start({ redis: `redis://app:app@127.0.0.1:${old.port}` });
    await world.firing();
    // The sentinels and the replicas lose it, while it stays up and takes writes.
    await old.admin.acl('SETUSER', 'default', 'off');
    await old.admin.client('KILL', 'USER', 'default');
    await eventually(async () => (await world.store.primary()) !== old, 60_000);
    await world.firing();
    expect((await old.admin.role())[0]).toBe('master');
    expect((await stranded.cronce.get('/v1/status')).problems).toEqual([expect.stringContaining('replicas')]);
    expect((await verify(world)).violations).toEqual([]);
  });

  test('a claim that no replica confirms does not start; --replicas 0 accepts that one is gone', async ({
    scope,
  }) => {
    const [primary, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const replica = await startRedis(scope, { args: ['--replicaof', '127.0.0.1', primary.port] });
    await eventually(async () => (await primary.admin.info('replication')).includes('state=online'));
    const cronce = await startCronce(scope, { redis: primary, args: ['--lease', '6s'] });
    expect((await cronce.perform(http(receiver.url))).outcome).toBe('succeeded');
    replica.process.child.kill('SIGSTOP');
    expect((await cronce.perform(http(receiver.url), { startWithin: '3s' })).failure).toMatchObject({
      effect: 'none',
      reason: expect.stringContaining('replicas'),
    });
    expect(receiver.arrivals).toHaveLength(1);
    await replica.kill();
    await cronce.stop('SIGTERM');
    const alone = await startCronce(scope, {
      redis: primary,
      prefix: cronce.prefix,
      args: ['--replicas', '0'],
    });
    expect((await alone.perform(http(receiver.url))).outcome).toBe('succeeded');
  });

  test('over TLS, as an ACL user who is kept to one prefix and may not use CONFIG', async ({ scope }) => {
    const [{ certFile, keyFile }, port] = [makeCertificate(scope), await freePort()];
    const tls = [
      '--tls-port',
      port,
      '--tls-cert-file',
      certFile,
      '--tls-key-file',
      keyFile,
      '--tls-auth-clients',
      'no',
    ];
    const redis = await startRedis(scope, { args: [...tls, '--rename-command', 'CONFIG', ''] });
    await redis.admin.acl(
      'SETUSER',
      'cronce',
      'on',
      '>p@ss:word',
      '~{cronce}:*',
      '+@all',
      '-@dangerous',
      '+info',
    );
    const url = `rediss://cronce:${encodeURIComponent('p@ss:word')}@localhost:${port}/2`;
    await expect(startCronce(scope, { redis: url })).rejects.toThrow(/cannot reach Redis .*certificate/);
    const options = { prefix: 'cronce', env: { NODE_EXTRA_CA_CERTS: certFile } };
    await expect(startCronce(scope, { redis: url.replace('word', 'wrong'), ...options })).rejects.toThrow(
      /WRONGPASS/,
    );
    const cronce = await startCronce(scope, { redis: url, ...options });
    await cronce.put('secure', { every: '1s', action: http((await startReceiver(scope)).url) });
    await cronce.recorded('secure', 'succeeded', 2);
    expect(await redis.admin.acl('LOG')).toEqual([expect.arrayContaining(['auth'])]);
  });

  test('restored from before a one-off was registered: registering it again does not call it missed', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const options = { redis: redis.url, log: pino({ enabled: false }) };
    const first = await createScheduler(options);
    await redis.admin.save();
    const schedule = {
      name: 'once',
      at: new Date(Date.now() + 2000).toISOString(),
      action: http(receiver.url),
    };
    await first.put(schedule);
    await eventually(() => receiver.arrivals.length === 1);
    await first.close();
    await redis.kill();
    await redis.start();
    const second = await createScheduler({ ...options, fire: false });
    scope.defer(() => second.close());
    await second.put(schedule);
    expect((await second.history()).items).toMatchObject([
      { outcome: 'lost', failure: { effect: 'possible' } },
    ]);
  });

  test('a schedule that could not be read for a while fires again by itself', async ({ scope }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const cronce = await startCronce(scope, { redis });
    await cronce.put('zoned', { cron: '* * * * * *', timezone: 'Europe/Paris', action: http(receiver.url) });
    const key = `{${cronce.prefix}}:schedules`;
    const row = await redis.admin.hget(key, 'zoned');
    await redis.admin.hset(key, 'zoned', row.replace('Paris', 'Atlantis'));
    await eventually(async () => (await cronce.get('/v1/status')).problems.length === 1);
    await redis.admin.hset(key, 'zoned', row);
    const readableAt = Date.now();
    await eventually(() => receiver.arrivals.at(-1)?.at > readableAt);
    await eventually(async () => (await cronce.get('/v1/status')).problems.length === 0, 40_000);
  });

  test('a corrupt schedule, state or record stops no other, and registering again repairs it', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const cronce = await startCronce(scope, { redis });
    const schedules = ['bad-row', 'bad-state', 'bad-timing', 'sound'].map((name) => ({
      name,
      every: '1s',
      action: http(receiver.url),
    }));
    await cronce.post('/v1/apply', { schedules });
    const [record] = await cronce.recorded('sound', 'succeeded');
    const key = (name) => `{${cronce.prefix}}:${name}`;
    const row = await redis.admin.hget(key('schedules'), 'bad-timing');
    await redis.admin.hset(
      key('schedules'),
      'bad-row',
      '{"defin',
      'bad-timing',
      row.replace('"1s"', '"soon"'),
    );
    await redis.admin.hset(key('states'), 'bad-state', 'garbage');
    await redis.admin.hset(key('records'), record.id, Buffer.from([0xff, 0x09, 0xfe]));

    await eventually(async () => (await cronce.get('/v1/status')).problems.length === 3);
    await cronce.recorded('sound', 'succeeded', 4);
    expect((await cronce.history('sound'))[0]).toMatchObject({ id: record.id, failure: { code: 'corrupt' } });
    expect((await cronce.all('/v1/schedules')).map(({ name }) => name)).toContain('sound');
    await cronce.post('/v1/apply', { schedules });
    const repairedAt = Date.now();
    await eventually(() => schedules.every(({ name }) => receiver.of(name).at(-1).at > repairedAt));
    expect((await cronce.get('/v1/status')).problems).toEqual([]);
  });
});
