import { pino } from 'pino';
import { describe, expect } from 'vitest';
import { createScheduler } from '../../src/index.ts';
import { NEVER } from '../support/cronce.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

async function open(scope, options = {}) {
  const redis = await startRedis(scope);
  let next;
  const handlers = { act: (context) => next(context) };
  const scheduler = await createScheduler({
    redis: redis.url,
    log: pino({ enabled: false }),
    handlers,
    ...options,
  });
  scope.defer(() => scheduler.close({ drain: '0s' }));
  return {
    redis,
    scheduler,
    define: (name, retention) =>
      scheduler.put({
        name,
        ...NEVER,
        tags: ['t'],
        overlap: 'allow',
        retention,
        action: { type: 'handler', handler: 'act' },
      }),
    /** Returns the ids, oldest first. */
    async run(name, count, act = () => {}) {
      const ids = [];
      while (ids.length < count) {
        const started = new Promise((resolve) => (next = (context) => (resolve(undefined), act(context))));
        ids.push((await scheduler.run(name)).id);
        await started;
      }
      return ids;
    },
    async keeps(query, ids) {
      const kept = async () =>
        (await scheduler.history({ ...query, limit: 1000 })).items.map(({ id }) => id).reverse();
      await eventually(async () => (await kept()).length <= ids.length);
      expect(await kept()).toEqual(ids);
    },
  };
}

const fail = () => Promise.reject(new Error('no'));
const hang = ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));

describe.concurrent('retention', () => {
  test('by count keeps the newest, the latest 100 that did not succeed, and the unfinished', async ({
    scope,
  }) => {
    const { define, run, keeps } = await open(scope);
    await define('a', { count: 15 });
    const [running, failed, succeeded] = [
      await run('a', 1, hang),
      await run('a', 105, fail),
      await run('a', 25),
    ];
    const kept = [...running, ...failed.slice(-100), ...succeeded.slice(-15)];
    for (const query of [{ schedule: 'a' }, { tag: 't' }, {}]) await keeps(query, kept);
  });

  test('by age keeps the latest 10', async ({ scope }) => {
    const { define, run, keeps } = await open(scope);
    await define('a', { age: '1s' });
    await keeps({}, (await run('a', 14)).slice(-10));
  });

  test("a deleted schedule's history stays until retention ends, and then leaves no index behind", async ({
    scope,
  }) => {
    const { redis, scheduler, define, run, keeps } = await open(scope);
    await define('kept', {});
    await define('brief', { age: '1s' });
    const ids = await run('kept', 2);
    await run('brief', 12, fail);
    await Promise.all(['kept', 'brief'].map((name) => scheduler.remove(name)));
    await keeps({}, ids);
    expect(
      (await redis.admin.keys('*')).filter((key) => /(history|failures):brief|failed/.test(key)),
    ).toEqual([]);
    expect(await redis.admin.hget('{cronce}:meta', 'outputBytes')).toBe('0');
  });

  test('the store-wide cap trims the oldest successes first, and spares what must be kept', async ({
    scope,
  }) => {
    const { define, run, keeps } = await open(scope, { maxRecords: 30 });
    await Promise.all(['rare', 'busy'].map((name) => define(name)));
    const [rare, failed, succeeded] = [
      await run('rare', 2),
      await run('busy', 8, () => Promise.reject('no')),
      await run('busy', 40),
    ];
    await keeps({}, [...rare, ...failed, ...succeeded.slice(-20)]);
  });

  test("a manual run's key outlives its record", async ({ scope }) => {
    const { scheduler, define, run, keeps } = await open(scope);
    await define('a', { count: 10 });
    await run('a', 1);
    await scheduler.run('a', { idempotencyKey: 'once' });
    await eventually(async () => (await scheduler.history({ outcome: 'succeeded' })).items.length === 2);
    await keeps({}, await run('a', 10));
    await expect(scheduler.run('a', { idempotencyKey: 'once' })).rejects.toThrow('already used');
  });
});
