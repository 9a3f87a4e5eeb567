import { randomUUID } from 'node:crypto';
import { cpSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect } from 'vitest';
import {
  command,
  everySecond,
  http,
  instantsIn,
  NEVER,
  ROOT,
  runCli,
  startCronce,
} from '../support/cronce.ts';
import { freePort, isAlive } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually, untilPast } from '../support/wait.ts';

const receiver = await startReceiver(fileScope());
const ok = http(receiver.url);

function writeSchedules(scope, schedules, path = join(scope.folder(), 'schedules.json')) {
  writeFileSync(path, JSON.stringify({ schedules }));
  return path;
}

async function privateRedisPid(dataDir) {
  const redis = new Redis(join(dataDir, 'redis/redis.sock'), { retryStrategy: null }).on('error', () => {});
  try {
    return Number(/process_id:(\d+)/.exec(await redis.info('server'))[1]);
  } finally {
    redis.disconnect();
  }
}

const copyOver = (backup, log) => cpSync(backup, log, { recursive: true, preserveTimestamps: true });

/** A snapshot brings back the very same mark, so the present one stays, under a seal from an earlier boot. */
function rollBack(snapshot, log) {
  cpSync(snapshot, log, { recursive: true, filter: (path) => !path.includes('/cronce.') });
  const seal = join(log, 'cronce.seal');
  writeFileSync(seal, readFileSync(seal, 'utf8').replace(/ \S+/, ` ${randomUUID()}`));
}

const [TAKEN, BAD_INPUT, UNAVAILABLE] = [1, 2, 3];

async function failedStart(scope, exitCode, args, env = {}) {
  const { code, stderr } = await runCli(['serve', '--port', '0', '--data-dir', scope.folder(), ...args], {
    env,
  });
  expect(code, stderr).toBe(exitCode);
  expect(stderr.trimEnd().split('\n')).toHaveLength(1);
  return stderr;
}

describe.concurrent('cronce serve', () => {
  test('the example shows a success, a classified failure, and how to go on', async ({ scope }) => {
    const cronce = await startCronce(scope, { args: [`${ROOT}examples/schedules.yaml`] });
    await eventually(() => cronce.logs().some(({ outcome }) => outcome === 'succeeded'));
    await eventually(() =>
      cronce.logs().some((line) => line.outcome === 'failed' && line.class === 'transient'),
    );
    expect(cronce.lines.join('\n')).toMatch(/history: .*\n.*manual run: /);
  });

  test('a stop of several periods leaves one missed record and no burst; the same file changes nothing', async ({
    scope,
  }) => {
    const options = {
      dataDir: scope.folder(),
      args: [writeSchedules(scope, [{ name: 'stopped', every: '1s', action: ok }])],
    };
    const first = await startCronce(scope, options);
    const before = await first.recorded('stopped', 'succeeded', 2);
    const pid = await privateRedisPid(options.dataDir);
    expect(await first.stop('SIGTERM')).toBe(0);
    expect(isAlive(pid)).toBe(false);
    await untilPast(Date.now() + 4000);

    const restartedAt = Date.now();
    const second = await startCronce(scope, options);
    await eventually(() => receiver.of('stopped').filter(({ at }) => at > restartedAt).length >= 2);
    const records = await second.history('stopped');
    const missed = records.find(
      ({ outcome, through }) => outcome === 'missed' && Date.parse(through) > restartedAt - 2000,
    );
    expect(records.filter(({ outcome }) => outcome === 'succeeded').slice(0, before.length)).toEqual(before);
    expect(missed.count).toBeGreaterThanOrEqual(3);
    expect(missed.failure.reason).toContain('no instance');
    expect(instantsIn(records)).toEqual(everySecond(instantsIn(records)));
    const arrived = receiver.of('stopped').map(({ headers }) => Date.parse(headers['cronce-scheduled-for']));
    expect(arrived.filter((at) => instantsIn([missed]).includes(at))).toEqual([]);
    expect(await second.all('/v1/schedules/stopped/changes')).toHaveLength(1);
    expect(await second.get(`/v1/occurrences/stopped@${missed.through.replace(/\.000|[-:]/g, '')}`)).toEqual(
      missed,
    );
  });

  test('a schedule taken out of the file is deleted, and others are left alone', async ({ scope }) => {
    const schedule = (name, pool = 'default') => ({ name, pool, ...NEVER, action: ok });
    const file = writeSchedules(scope, [
      schedule('kept'),
      schedule('dropped'),
      schedule('elsewhere', 'other-host'),
    ]);
    const options = { dataDir: scope.folder(), args: [file] };
    const first = await startCronce(scope, options);
    await first.put('by-hand', schedule('by-hand'));
    await first.stop('SIGTERM');
    writeSchedules(scope, [schedule('kept')], file);
    const second = await startCronce(scope, options);
    expect((await second.all('/v1/schedules')).map(({ name }) => name)).toEqual([
      'by-hand',
      'elsewhere',
      'kept',
    ]);
  });

  test('after kill -9 its Redis ends too, and the next start finds everything', async ({ scope }) => {
    const dataDir = join(scope.folder(), 'a-folder-whose-path-is-too-long-for-a-socket'.repeat(3));
    const first = await startCronce(scope, { dataDir });
    const done = await first.perform(ok);
    await first.stop('SIGKILL');
    const second = await startCronce(scope, { dataDir });
    expect(await second.get(`/v1/occurrences/${done.id}`)).toEqual(done);
    expect((await second.get('/v1/status')).store).toMatchObject({ durability: 'synced', lastResetAt: null });
  });

  test('the private Redis is started again when it dies, with nothing lost', async ({ scope }) => {
    const cronce = await startCronce(scope);
    await cronce.put('steady', { every: '1s', action: ok });
    await cronce.recorded('steady', 'succeeded');
    process.kill(await privateRedisPid(cronce.dataDir), 'SIGKILL');
    const records = await cronce.recorded('steady', 'succeeded,missed,lost', 4);
    expect(records.filter(({ outcome }) => outcome === 'lost')).toEqual([]);
    expect(instantsIn(records)).toEqual(everySecond(instantsIn(records)));
  });

  test('a data folder restored from a copy does not fire again what it has forgotten', async ({ scope }) => {
    const [dataDir, copy] = [scope.folder(), scope.folder()];
    const first = await startCronce(scope, { dataDir });
    await first.put('backed-up', { at: new Date(Date.now() + 4000).toISOString(), action: ok });
    await eventually(
      () => (copyOver(join(dataDir, 'redis/appendonlydir'), join(copy, 'redis/appendonlydir')), true),
    );
    await first.recorded('backed-up', 'succeeded');
    const restored = await startCronce(scope, { dataDir: copy });
    expect(await restored.recorded('backed-up', 'lost')).toMatchObject([
      { failure: { code: 'store_reset', effect: 'possible' } },
    ]);
    expect(receiver.of('backed-up')).toHaveLength(1);
  });

  test.for([
    ['a stopped copy, put over the files', 'SIGTERM', copyOver],
    ['a running copy, put over the files after a crash', undefined, copyOver],
    ['a snapshot of the running disk, after a reboot', undefined, rollBack],
  ])('nor does %s', async ([label, signal, restore], { scope }) => {
    const [dataDir, backup, name] = [scope.folder(), scope.folder(), label.replace(/\W+/g, '-')];
    const log = join(dataDir, 'redis/appendonlydir');
    let cronce = await startCronce(scope, { dataDir });
    await cronce.put(name, { at: new Date(Date.now() + 6000).toISOString(), action: ok });
    if (signal) await cronce.stop(signal);
    await eventually(() => (copyOver(log, backup), true));
    if (signal) cronce = await startCronce(scope, { dataDir });
    await cronce.recorded(name, 'succeeded');
    const pid = await privateRedisPid(dataDir);
    await cronce.stop(signal);
    await eventually(() => !isAlive(pid));
    restore(backup, log);
    await (await startCronce(scope, { dataDir })).recorded(name, 'lost');
    expect(receiver.of(name)).toHaveLength(1);
  });

  test('on SIGTERM running actions may finish, and what is left after --drain is cancelled', async ({
    scope,
  }) => {
    const options = { dataDir: scope.folder(), args: ['--drain', '2s'] };
    const first = await startCronce(scope, options);
    const gate = join(scope.folder(), 'gate');
    await first.put('quick', { ...NEVER, action: command(`until [ -e ${gate} ]; do sleep 0.05; done`) });
    await first.put('endless', { ...NEVER, action: command('sleep 600') });
    await Promise.all(
      ['quick', 'endless'].map(async (name) => (await first.run(name)) && first.recorded(name, 'running')),
    );
    const exited = first.stop('SIGTERM');
    await eventually(async () => (await first.request('GET', '/readyz')).status === 503);
    writeFileSync(gate, '');
    expect(await exited).toBe(0);
    const second = await startCronce(scope, options);
    expect(await second.history('quick')).toMatchObject([{ outcome: 'succeeded' }]);
    expect(await second.history('endless')).toMatchObject([
      { outcome: 'cancelled', failure: { code: 'shutdown', effect: 'possible' } },
    ]);
  });

  test('by default, no more start at once than the limit on open files allows', async ({ scope }) => {
    const slow = await startReceiver(scope, {
      answer: (_, response) => setTimeout(() => response.end(), 500),
    });
    const cronce = await startCronce(scope, { wrapper: ['prlimit', '--nofile=400:400'] });
    const at = new Date(Date.now() + 2000).toISOString();
    const schedules = Array.from({ length: 500 }, (_, n) => ({ name: `s${n}`, at, action: http(slow.url) }));
    await cronce.post('/v1/apply', { schedules });
    await eventually(async () => (await cronce.get('/v1/status')).totals.occurrences.succeeded === 500);
    expect(slow.arrivals).toHaveLength(500);
  });

  test("without CRONCE_TOKEN, an admin's is generated for its owner's eyes only", async ({ scope }) => {
    const cronce = await startCronce(scope, { env: { CRONCE_TOKEN: '' } });
    const path = join(cronce.dataDir, 'token');
    const token = readFileSync(path, 'utf8').trim();
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect((await cronce.request('GET', '/v1/tokens')).status).toBe(401);
    expect(
      (await cronce.request('GET', '/v1/tokens', undefined, { authorization: `Bearer ${token}` })).status,
    ).toBe(200);
    expect(cronce.lines.join()).not.toContain(token);
  });

  test('a start that cannot work says what to do, in one line', async ({ scope }) => {
    expect(await failedStart(scope, UNAVAILABLE, ['--port', String(receiver.port)])).toMatch(
      /is taken; .*--port/,
    );
    const closed = `127.0.0.1:${await freePort()}`;
    for (const url of [
      `redis://:hunter2@${closed}`,
      `redis+sentinel://${closed}/main`,
      `redis+cluster://${closed}`,
    ]) {
      const line = await failedStart(scope, UNAVAILABLE, ['--redis', url]);
      expect(line).toMatch(/cannot reach Redis at 127.0.0.1:\d+ .*start it, or correct its URL/);
      expect(line).not.toContain('hunter2');
    }
    expect(await failedStart(scope, UNAVAILABLE, [], { PATH: scope.folder() })).toMatch(
      /neither redis-server nor valkey-server .*--redis/,
    );
    expect(await failedStart(scope, BAD_INPUT, ['--redis', 'localhost:6379'])).toContain(
      'must look like redis://',
    );
    expect(await failedStart(scope, BAD_INPUT, [], { CRONCE_REDIS_URL: '' })).toContain(
      '--redis: must not be empty',
    );
    expect(await failedStart(scope, BAD_INPUT, ['--drain', '30'])).toContain(
      '--drain: "30" is not a duration',
    );
    expect(await failedStart(scope, BAD_INPUT, ['absent.yaml'])).toContain(
      'absent.yaml: there is no such file',
    );
    const { dataDir } = await startCronce(scope);
    expect(await failedStart(scope, TAKEN, ['--data-dir', dataDir])).toContain('another cronce is using');
  });

  test('a start while a Cluster is down, as in a failover, ends with the cause and does not hang', async ({
    scope,
  }) => {
    const redis = await startRedis(scope, {
      args: [
        '--cluster-enabled',
        'yes',
        '--cluster-port',
        await freePort(),
        '--cluster-announce-ip',
        '127.0.0.1',
      ],
    });
    await redis.admin.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_382);
    const url = `redis+cluster://127.0.0.1:${redis.port}`;
    expect(await failedStart(scope, UNAVAILABLE, ['--redis', url])).toContain('the cluster is down');
    await redis.admin.call('CLUSTER', 'ADDSLOTS', 16_383);
    const cronce = await eventually(() => startCronce(scope, { redis: url }));
    expect((await cronce.perform(ok)).outcome).toBe('succeeded');
  });

  test('a Redis that may evict keys, or that holds a newer format, is refused', async ({ scope }) => {
    const redis = await startRedis(scope, { args: ['--maxmemory-policy', 'allkeys-lru'] });
    expect(await failedStart(scope, UNAVAILABLE, ['--redis', redis.url])).toMatch(
      /may evict keys .*noeviction/,
    );
    await redis.admin.config('SET', 'maxmemory-policy', 'noeviction');
    await (await startCronce(scope, { redis, prefix: 'cronce' })).stop('SIGTERM');
    expect(await redis.admin.hincrby('{cronce}:meta', 'format', 1)).toBe(3);
    expect(await failedStart(scope, UNAVAILABLE, ['--redis', redis.url])).toMatch(
      /format 3, .*upgrade cronce/,
    );
  });
});

test.concurrent('a server that fails after it has connected exits', async ({ scope }) => {
  const [redis, file] = [await startRedis(scope), join(scope.folder(), 'team.yaml')];
  writeFileSync(
    file,
    `schedules: [{ name: a, every: 1h, limit: absent, action: { type: command, command: 'true' } }]`,
  );
  const args = ['serve', file, '--port', '0', '--data-dir', scope.folder(), '--redis', redis.url];
  expect(await runCli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('"absent"') });
});
