import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { pino } from 'pino';
import { describe, expect } from 'vitest';
import { ActionError, createClient, createScheduler, Refusal } from '../src/index.ts';
import { row } from './support/actions.ts';
import { NEVER } from './support/cronce.ts';
import { startRedis } from './support/redis.ts';
import { fileScope, test } from './support/test.ts';
import { eventually } from './support/wait.ts';

const redis = await startRedis(fileScope());
const handler = (name, data) => ({ type: 'handler', handler: name, data });

async function open(scope, options = {}) {
  const prefix = options.prefix ?? randomUUID();
  const scheduler = await createScheduler({
    redis: redis.url,
    prefix,
    log: pino({ enabled: false }),
    ...options,
  });
  scope.defer(() => scheduler.close({ drain: '0s' }));
  const finished = (id) =>
    eventually(async () => {
      const occurrence = await scheduler.occurrence(id);
      return occurrence.finishedAt && occurrence;
    });
  const perform = async (name, fields = {}) => {
    await scheduler.put({ name, ...NEVER, action: handler(name), ...fields });
    return finished((await scheduler.run(name)).id);
  };
  return { scheduler, prefix, perform };
}

describe.concurrent('handlers', () => {
  test('are given the occurrence and their data as it was written, and each outcome is an event', async ({
    scope,
  }) => {
    const calls = [];
    const { scheduler } = await open(scope, {
      handlers: { bill: ({ occurrence, data }) => `call ${calls.push({ occurrence, data })}` },
    });
    const announced = once(scheduler.events, 'finished');
    const at = new Date(Date.now() + 300).toISOString();
    await scheduler.put({ name: 'acme', at, action: handler('bill', { text: '{{scheduledFor}}' }) });
    const [occurrence] = await announced;
    expect(occurrence).toMatchObject({ schedule: 'acme', outcome: 'succeeded', output: 'call 1' });
    expect(calls).toEqual([
      {
        occurrence: {
          id: occurrence.id,
          idempotencyKey: occurrence.id,
          schedule: 'acme',
          scheduledFor: at,
          scheduledDate: at.slice(0, 10),
        },
        data: { text: '{{scheduledFor}}' },
      },
    ]);
  });

  test('an ActionError states class and effect, and anything else thrown is unknown', async ({ scope }) => {
    let calls = 0;
    const throwing = (error) => () => (calls++, Promise.reject(error));
    const { perform } = await open(scope, {
      handlers: {
        stated: throwing(
          new ActionError('the ledger is closed', {
            class: 'transient',
            effect: 'none',
            code: 'ledger_closed',
          }),
        ),
        // BullMQ would put a job back for either of these.
        delayed: throwing(Object.assign(new Error('bullmq:rateLimitExceeded'), { name: 'DelayedError' })),
        odd: throwing(Object.create(null)),
      },
    });
    expect(row(await perform('stated'))).toBe('failed ledger_closed transient none');
    expect(row(await perform('delayed'))).toBe('failed exception unknown possible');
    expect([row(await perform('odd')), calls]).toEqual(['failed exception unknown possible', 3]);
  });

  test('a timeout aborts the signal and is recorded, while overlap is held until the promise settles', async ({
    scope,
  }) => {
    let signal, finish;
    const { scheduler, perform } = await open(scope, {
      handlers: {
        stubborn: (context) => new Promise((resolve) => ([signal, finish] = [context.signal, resolve])),
      },
    });
    const timedOut = await perform('stubborn', { timeout: '50ms' });
    expect([row(timedOut), signal.reason.name]).toEqual([
      'failed timeout transient possible',
      'TimeoutError',
    ]);
    await expect(scheduler.run('stubborn')).rejects.toMatchObject({ kind: 'conflict' });
    finish();
    await eventually(() => scheduler.run('stubborn'));
    expect(await scheduler.occurrence(timedOut.id)).toEqual(timedOut);
    await eventually(() => !signal.aborted).then(finish);
  });

  test('only an instance that has the handler claims it; with none, it is missed for that reason', async ({
    scope,
  }) => {
    const calls = [];
    const { scheduler, prefix } = await open(scope, { handlers: { first: () => calls.push('first') } });
    await open(scope, { prefix, handlers: { second: () => calls.push('second') } });
    const schedules = ['first', 'second', 'absent'].map((name) => ({
      name,
      every: '2s',
      action: handler(name),
    }));
    await scheduler.apply({ schedules });
    await eventually(() =>
      ['first', 'second'].every((name) => calls.filter((call) => call === name).length >= 3),
    );
    const { items } = await scheduler.history({ outcome: ['missed', 'failed', 'lost'] });
    expect(items).toMatchObject([
      { schedule: 'absent', failure: { reason: expect.stringContaining('has the handler "absent"') } },
    ]);
  });
});

describe.concurrent('the library', () => {
  test('a process that does not fire registers and reads, and is no instance', async ({ scope }) => {
    const { scheduler: web, prefix, perform } = await open(scope, { fire: false, actor: 'web' });
    expect((await web.status()).instances).toEqual([]);
    await open(scope, { prefix, handlers: { elsewhere: () => {} } });
    expect(await perform('elsewhere')).toMatchObject({ outcome: 'succeeded', requestedBy: 'web' });
  });

  test('a mistyped handler or placeholder is logged when it is registered', async ({ scope }) => {
    const lines = [];
    const log = pino({ level: 'warn' }, { write: (line) => lines.push(JSON.parse(line).msg) });
    const { scheduler } = await open(scope, { log, handlers: { bill() {} } });
    await scheduler.apply({
      schedules: ['bill', 'bil', 'bil'].map((name, n) => ({
        name: `c${n}`,
        ...NEVER,
        action: handler(name),
      })),
    });
    await scheduler.put({
      name: 'close',
      ...NEVER,
      action: { type: 'http', url: 'https://billing.example/{{scheduledDate}}/{{scheduleDate}}' },
    });
    expect(lines).toEqual([
      expect.stringMatching(/^c1 and 1 more: .* has the handler "bil"/),
      expect.stringContaining('close: {{scheduleDate}} is sent as it is'),
    ]);
  });

  test('a null cursor is the first page, and a name in place of a query is explained', async ({ scope }) => {
    const { scheduler } = await open(scope, { fire: false });
    expect(await scheduler.list({ cursor: null })).toEqual({ items: [], nextCursor: null });
    await expect(scheduler.history('billing')).rejects.toThrow('must be an object with named fields');
  });

  test('bad options are refused by name', async () => {
    await expect(createScheduler({ redis: redis.url, concurency: 1 })).rejects.toThrow(
      'did you mean "concurrency"',
    );
    await expect(createScheduler({})).rejects.toThrow('give the URL of a Redis');
  });

  test.for(['embedded', 'remote'])('every operation works the same when %s', async (where, { scope }) => {
    const { scheduler } = await open(scope, { handlers: { work: ({ signal }) => once(signal, 'abort') } });
    const server = serve({
      fetch: new Hono().route('/cron', scheduler.api({ token: 'secret' })).fetch,
      port: 0,
      hostname: '127.0.0.1',
      overrideGlobalObjects: false,
    });
    await once(server, 'listening');
    scope.defer(() => server.close());
    const api =
      where === 'remote'
        ? createClient({ url: `http://127.0.0.1:${server.address().port}/cron/`, token: 'secret' })
        : scheduler;

    const created = await api.put({ name: 'a', ...NEVER, action: handler('work') }, { ifRevision: null });
    await expect(api.put(created, { ifRevision: null })).rejects.toMatchObject({ kind: 'precondition' });
    expect((await api.put({ ...created, tags: ['x'] }, { ifRevision: 1 })).revision).toBe(2);
    expect(
      (await api.apply({ schedules: [{ name: 'b', ...NEVER, action: handler('work') }] })).created,
    ).toEqual(['b']);
    expect((await api.list({ tag: 'x' })).items).toMatchObject([await api.get('a')]);
    expect((await api.pause('a', { note: 'why' })).paused.note).toBe('why');
    expect((await api.upcoming()).items).toMatchObject([{ schedule: 'b' }]);
    expect((await api.resume('a')).paused).toBeNull();
    expect((await api.changes('a', { limit: 1 })).items).toMatchObject([{ type: 'resumed' }]);
    const { id } = await api.run('a', { idempotencyKey: 'k' });
    expect((await api.run('a', { idempotencyKey: 'k' })).id).toBe(id);
    await api.cancel(id);
    await eventually(async () => (await api.history({ outcome: ['cancelled'] })).items.length === 1);
    expect((await api.note(id, 'seen')).note).toEqual((await api.occurrence(id)).note);
    expect((await api.preview({ cron: '@daily', count: 2 })).times).toHaveLength(2);
    await api.remove('a');
    expect((await api.status()).totals.schedules).toBe(1);
    const refusal = await api.put({ name: 'c', cron: 'x', action: handler('work') }).catch((error) => error);
    expect(refusal).toBeInstanceOf(Refusal);
    expect(refusal).toMatchObject({ kind: 'invalid', errors: [{ field: 'cron' }] });
  });
});
