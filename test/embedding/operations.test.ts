import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect } from 'vitest';
import { createClient } from '../../src/index.ts';
import { checkSchedules } from '../../src/scheduler/definition.ts';
import { NEVER, TOKEN } from '../support/cronce.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { handler, openScheduler } from './support.ts';

const redis = await startRedis(fileScope());
const action = handler('bill');
const names = ({ items }) => items.map(({ name }) => name);

const WAYS = {
  scheduler: (scope) => openScheduler(scope, redis, { handlers: { bill() {} } }),
  async client(scope) {
    const server = createServer((await WAYS.scheduler(scope)).middleware({ token: TOKEN })).listen(
      0,
      '127.0.0.1',
    );
    await once(server, 'listening');
    scope.defer(() => server.close().closeAllConnections());
    return createClient({ url: `http://127.0.0.1:${server.address().port}`, token: TOKEN });
  },
};

describe.for(Object.keys(WAYS))('through the %s', (way) => {
  test("a sign-up's put and a boot's apply share a source", async ({ scope }) => {
    const cronce = await WAYS[way](scope);
    const [acme, left] = ['acme', 'left'].map((name) => ({ name, ...NEVER, action }));
    for (const each of [acme, left]) await cronce.put(each, { source: 'customers' });
    const result = await cronce.apply({ source: 'customers', prune: true, schedules: [acme] });
    expect(result).toMatchObject({ unchanged: ['acme'], deleted: ['left'] });
    await expect(cronce.put(acme, { source: 'other' })).rejects.toMatchObject({ kind: 'conflict' });
    expect((await cronce.put({ ...acme, tags: ['a'] })).source).toBe('customers');
    // A copy of what was read must not join a source that would prune it.
    expect((await cronce.put({ ...(await cronce.get('acme')), name: 'copy' })).source).toBe('api');
  });

  test("a boot's apply leaves what has changed since its list was read", async ({ scope }) => {
    const cronce = await WAYS[way](scope);
    const source = 'customers';
    const of = (name, tags = []) => ({ name, ...NEVER, tags, action });
    const list = ['stays', 'upgrades', 'cancels'].map((name) => of(name));
    await cronce.apply({ source, schedules: [...list, of('left')] });
    const asOf = new Date(Date.parse((await cronce.get('left')).updatedAt) + 1);
    await eventually(async () => new Date((await cronce.status()).now) > asOf);
    await cronce.put(of('signs-up'), { source });
    await cronce.put(of('upgrades', ['pro']), { source });
    await cronce.remove('cancels');

    expect(await cronce.apply({ source, prune: true, asOf, schedules: list })).toMatchObject({
      created: [],
      updated: [],
      deleted: ['left'],
      newer: ['upgrades', 'cancels', 'signs-up'],
    });
    expect(names(await cronce.list())).toEqual(['signs-up', 'stays', 'upgrades']);
  });

  test('a schedule that is read, made monthly and put back no longer recovers by itself', async ({
    scope,
  }) => {
    const cronce = await WAYS[way](scope);
    const read = await cronce.put({ name: 'bill', cron: '* * * * *', enabled: false, action });
    const monthly = await cronce.put({ ...read, cron: '0 9 1 * *' });
    expect([read.recovery, monthly.recovery]).toEqual(['next', 'manual']);
    expect((await cronce.put({ ...monthly, recovery: 'next' })).recovery).toBe('next');
  });

  test('a subscription that begins now gets its first bill, once', async ({ scope }) => {
    const cronce = await WAYS[way](scope);
    const startAt = new Date((await cronce.status()).now);
    await eventually(async () => new Date((await cronce.status()).now) > startAt);
    const monthly = { name: 'new', every: '1mo', startAt, action };
    await cronce.put(monthly);
    await eventually(async () => (await cronce.get('new')).lastSuccessAt === startAt.toISOString());
    await cronce.remove('new');
    await cronce.put(monthly);
    await cronce.put({ ...monthly, name: 'old', startAt: new Date(Date.now() - 3_600_000) });
    expect((await cronce.history()).items).toMatchObject([{ schedule: 'new', outcome: 'succeeded' }]);
    for (const { nextAt } of (await cronce.list()).items)
      expect(Date.parse(nextAt)).toBeGreaterThan(Date.now());
  });

  test('an instant may be a Date', async ({ scope }) => {
    const cronce = await WAYS[way](scope);
    const at = new Date('2100-03-04T05:06:07.089Z');
    const once = await cronce.put({ name: 'once', at, timezone: 'Asia/Tokyo', action });
    expect(once.nextAt).toBe(at.toISOString());
    expect((await cronce.pause('once', { until: at })).paused.until).toBe(at.toISOString());
    expect((await cronce.audit({ since: new Date(0), until: at })).items).toHaveLength(2);
    expect((await cronce.preview({ every: '1h', startAt: at, after: at, count: 1 })).times).toEqual([
      '2100-03-04T06:06:07.089Z',
    ]);
    expect((await cronce.createToken({ name: 'ci', role: 'viewer', expiresAt: at })).expiresAt).toBe(
      at.toISOString(),
    );
    const never = new Date(Number.NaN);
    await expect(cronce.put({ name: 'bad', cron: '@daily', endAt: never, action })).rejects.toMatchObject({
      errors: [{ field: 'endAt' }],
    });
    await expect(cronce.history({ since: never })).rejects.toMatchObject({ errors: [{ field: 'since' }] });
  });

  test('lists filter by paused and finished', async ({ scope }) => {
    const cronce = await WAYS[way](scope);
    for (const name of ['active', 'paused', 'planned']) await cronce.put({ name, ...NEVER, action });
    await cronce.put({ name: 'disabled', ...NEVER, enabled: false, action });
    await cronce.put({ name: 'done', at: new Date(), action });
    await cronce.pause('paused');
    await cronce.pause('planned', { from: '1d' });
    await eventually(async () => (await cronce.get('done')).lastSuccessAt);
    expect(names(await cronce.list({ paused: true }))).toEqual(['paused']);
    expect(names(await cronce.list({ finished: true }))).toEqual(['done']);
    expect(names(await cronce.list({ paused: false, finished: false }))).toEqual([
      'active',
      'disabled',
      'planned',
    ]);
  });
});

test('checking a long list lets other work run meanwhile', async () => {
  let hasRun = false;
  setImmediate(() => (hasRun = true));
  await checkSchedules(
    Array.from({ length: 20_000 }, (_, index) => ({ name: `c${index}`, ...NEVER, action })),
  );
  expect(hasRun).toBe(true);
});

test('one apply takes 100,000 schedules, and prunes as many', { timeout: 240_000 }, async ({ scope }) => {
  const cronce = await openScheduler(scope, redis, { fire: false });
  const customers = (from, count) =>
    Array.from({ length: count }, (_, index) => ({ name: `c${from + index}`, cron: '0 9 1 1 *', action }));
  const apply = async (schedules) => {
    const { created, unchanged, deleted } = await cronce.apply({
      source: 'customers',
      prune: true,
      schedules,
    });
    return [created, unchanged, deleted].map(({ length }) => length);
  };
  await expect(apply([...customers(0, 99_999), { name: 'bad', action }])).rejects.toThrow(
    'schedules[99999].cron',
  );
  expect(await apply(customers(0, 100_000))).toEqual([100_000, 0, 0]);
  expect(await apply(customers(99_000, 2000))).toEqual([1000, 1000, 99_000]);
  expect((await cronce.status()).totals.schedules).toBe(2000);
});
