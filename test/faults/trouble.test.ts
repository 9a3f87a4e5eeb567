import { describe, expect } from 'vitest';
import { Webhook } from 'standardwebhooks';
import { everySecond, http, instantsIn, NEVER, runCli, startCronce, TOKEN } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis, SYNCED } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually, untilPast } from '../support/wait.ts';
import { signIn } from '../support/watch.ts';
import { STORES, timeOf } from './harness/stores.ts';

const DAY = 86_400;

/** Each stops firing, and returns what mends it. */
const TROUBLES = {
  down: [/unreachable/, async (redis) => (await redis.kill(), () => redis.start())],
  full: [
    /is full/,
    async ({ admin }) => (
      await admin.config('SET', 'maxmemory', '1'),
      () => admin.config('SET', 'maxmemory', '0')
    ),
  ],
  emptied: [
    /was emptied/,
    async (redis) => {
      await redis.admin.save();
      await redis.admin.flushdb();
      return () => redis.kill().then(() => redis.start());
    },
  ],
  unwritable: [
    /takes no writes/,
    async ({ admin, port }) => (await admin.replicaof('127.0.0.1', port), () => admin.replicaof('NO', 'ONE')),
  ],
  'short of replicas': [
    /replicas/,
    async (redis, scope) => {
      const replica = await startRedis(scope, { args: ['--replicaof', '127.0.0.1', redis.port] });
      await eventually(async () => (await redis.admin.hget('{cronce}:meta', 'replicas')) === '1');
      replica.process.child.kill('SIGSTOP');
      return () => replica.process.child.kill('SIGCONT');
    },
  ],
};

describe.concurrent("cronce's own trouble", { timeout: 120_000 }, () => {
  test.for(Object.keys(TROUBLES))(
    'Redis is %s: status, readiness, heartbeat and channels all tell',
    async (name, { scope }) => {
      const [cause, inflict] = TROUBLES[name];
      const redis = await startRedis(scope, { args: name === 'emptied' ? [] : SYNCED });
      const [hook, monitor] = [await startReceiver(scope), await startReceiver(scope)];
      const args = [
        '--lease',
        '2s',
        '--alert-webhook',
        hook.url,
        '--heartbeat-url',
        monitor.url,
        '--heartbeat-interval',
        '1s',
      ];
      const cronce = await startCronce(scope, { redis, prefix: 'cronce', args });
      const { secret } = await cronce.get('/v1/alerts/secret');
      const viewer = {
        authorization: `Bearer ${(await cronce.post('/v1/tokens', { name: 'eyes', role: 'viewer' })).token}`,
      };
      const [cookie, status] = [
        await signIn(cronce.url),
        () => cronce.request('GET', '/v1/status', undefined, viewer),
      ];
      await status();
      const told = (type) => hook.arrivals.filter(({ body }) => body.includes(`"type":"${type}"`));

      const mend = await inflict(redis, scope);
      const { body, headers } = await eventually(() => told('stopped')[0]);
      expect(new Webhook(secret).verify(body, headers).reason).toMatch(cause);
      expect(await status()).toMatchObject({
        status: 200,
        body: { problems: [expect.stringMatching(cause)] },
      });
      expect((await cronce.request('GET', '/readyz')).status).toBe(503);
      expect(await (await fetch(cronce.url, { headers: { cookie } })).text()).toMatch(cause);
      const beats = monitor.arrivals.length;
      await untilPast(Date.now() + 2000);
      expect(monitor.arrivals).toHaveLength(beats);

      await mend();
      await eventually(() => told('resumed').length === 1 && monitor.arrivals.length > beats);
      expect(told('stopped')).toHaveLength(1);
    },
  );

  test('after a clock was ahead, a rewind resumes firing, and nothing that ran early runs again', async ({
    scope,
  }) => {
    const [store, receiver] = [
      await STORES['Redis with a stepping clock'](scope),
      await startReceiver(scope),
    ];
    const cronce = await startCronce(scope, { redis: store.url });
    const cli = (...args) => runCli(args, { env: { CRONCE_URL: cronce.url, CRONCE_TOKEN: TOKEN } });
    const at = (days) => new Date(Date.now() + days * DAY * 1000).toISOString();
    const action = http(receiver.url);
    await cronce.post('/v1/apply', {
      schedules: [
        { name: 'frequent', every: '1s', action },
        { name: 'passed-over', at: at(20), startWithin: '30d', endAt: at(21), action },
        { name: 'daily', every: '1d', startAt: at(1), startWithin: '1h', action },
      ],
    });
    const before = await cronce.recorded('frequent', 'succeeded', 12);
    expect((await cli('rewind', '--yes')).stdout).toContain('nothing to rewind');

    await store.stepClock(40 * DAY);
    await cronce.put('made-ahead', { every: '1s', action });
    await eventually(() => receiver.of('daily').length + receiver.of('passed-over').length === 2);
    await untilPast(Date.now() + 7000);
    await store.stepClock(-40 * DAY);
    await eventually(async () => (await cronce.get('/v1/status')).problems.join().includes('cronce rewind'));
    await eventually(async () => (await cronce.request('GET', '/readyz')).status === 503);
    const early = receiver.of('daily')[0].key;
    expect(await cli('rewind')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining(early),
      stderr: expect.stringContaining('--yes'),
    });
    expect((await cli('rewind', '--yes')).code).toBe(0);

    const rewoundAt = Date.now();
    await eventually(() =>
      ['frequent', 'made-ahead'].every((name) => receiver.of(name).at(-1).at > rewoundAt),
    );
    await eventually(async () => (await cronce.get('/v1/status')).problems.length === 0);
    const records = await cronce.history('frequent', { until: new Date().toISOString() });
    expect(records.filter(({ outcome }) => outcome === 'succeeded').slice(0, before.length)).toEqual(before);
    expect(instantsIn(records)).toEqual(everySecond(instantsIn(records)));
    expect(Date.parse((await cronce.get('/v1/schedules/daily')).nextAt)).toBeLessThan(
      Date.now() + DAY * 1000,
    );

    // When those instants really come.
    const ranAt = Date.parse(receiver.of('daily')[0].headers['cronce-scheduled-for']);
    await store.stepClock(Math.round((ranAt - (await timeOf(store.nodes[0]))) / 1000));
    await eventually(async () => Date.parse((await cronce.get('/v1/schedules/daily')).nextAt) > ranAt);
    const count = receiver.of('frequent').length;
    await eventually(() => receiver.of('frequent').length > count, 60_000);
    expect(new Set(receiver.arrivals.map(({ key }) => key)).size).toBe(receiver.arrivals.length);
  });

  test('whatever drops a schedule from the queue, it is put back, its gap is recorded, and people are told', async ({
    scope,
  }) => {
    const [redis, receiver, hook] = [
      await startRedis(scope),
      await startReceiver(scope),
      await startReceiver(scope),
    ];
    const first = await startCronce(scope, { redis, prefix: 'cronce' });
    for (const name of ['dropped', 'put-off'])
      await first.put(name, { every: '1s', action: http(receiver.url) });
    await first.put('by-hand', { ...NEVER, pool: 'later', action: http(receiver.url) });
    await first.put('jittered', { at: new Date().toISOString(), jitter: '100d', action: http(receiver.url) });
    const { id } = await first.run('by-hand');
    await first.stop('SIGTERM');
    for (const key of ['due:default', 'planned:default'])
      await redis.admin.zrem(`{cronce}:${key}`, 'dropped', 'put-off');
    await redis.admin.zadd('{cronce}:due:default', 4e12, 'put-off');
    await redis.admin.del('{cronce}:due:later');
    await untilPast(Date.now() + 2000);

    const cronce = await startCronce(scope, {
      redis,
      prefix: 'cronce',
      args: ['--pools', 'default,later', '--alert-webhook', hook.url],
    });
    for (const name of ['dropped', 'put-off']) {
      await cronce.recorded(name, 'missed');
      const instants = instantsIn(await cronce.history(name));
      expect(instants).toEqual(everySecond(instants));
    }
    expect((await cronce.finished(id)).outcome).toBe('succeeded');
    expect((await cronce.get('/v1/status')).problems).toEqual([
      expect.stringMatching(/^4 schedules had dropped out/),
    ]);
    await eventually(() => hook.arrivals.some(({ body }) => body.includes('"requeued"')));
  });

  test('a Redis that keeps INFO from scripts is refused in one line', async ({ scope }) => {
    const redis = await startRedis(scope, { args: ['--user', 'app', 'on', '>app', '~*', '+@all', '-info'] });
    const { code, stderr } = await runCli([
      'serve',
      '--port',
      '0',
      '--redis',
      redis.url.replace('//', '//app:app@'),
      '--data-dir',
      scope.folder(),
    ]);
    expect([code, stderr]).toEqual([3, expect.stringMatching(/^cronce: .*INFO.*failover.*\n$/)]);
  });
});
