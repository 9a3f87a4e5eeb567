import { describe, expect } from 'vitest';
import { http, NEVER, ROOT } from '../support/cronce.ts';
import { startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { signIn } from '../support/watch.ts';
import { soon, startGroup, waiting } from './support.ts';

/** Posts to a callback URL by way of one instance, as a load balancer would. */
async function report({ url }, callback, body) {
  const { pathname, search } = new URL(callback);
  const reply = await fetch(url + pathname + search, { method: 'POST', body: JSON.stringify(body) });
  return { status: reply.status, ...(await reply.json()) };
}

/** One occurrence that its receiver has been sent. */
async function begin(scope, { path = '/status/202', size = 1, ...fields } = {}) {
  const [group, receiver] = [await startGroup(scope, size, ['--lease', '3s']), await startReceiver(scope)];
  await group.cronce.post('/v1/apply', {
    limits: { one: { concurrent: 1 } },
    schedules: [
      {
        name: 'job',
        at: soon(),
        limit: 'one',
        action: http(receiver.url + path, { completion: 'callback' }),
        ...fields,
      },
    ],
  });
  const { key: id, headers } = await eventually(() => receiver.arrivals[0]);
  if (path === '/status/202')
    await eventually(async () => (await group.cronce.get(`/v1/occurrences/${id}`)).reportBy);
  return { ...group, receiver, id, callback: headers['cronce-callback'] };
}

describe.concurrent('completion: callback', () => {
  test('runs until the report, and keeps its place through the end of every instance', async ({ scope }) => {
    const { instances, start, receiver, id, callback } = await begin(scope, { size: 2 });
    await instances[0].stop('SIGKILL');
    const cronce = await start();
    await instances[1].stop('SIGTERM');
    await cronce.put('next', { at: soon(), limit: 'one', action: http(receiver.url) });
    await waiting(cronce);
    expect(await report(cronce, callback, { outcome: 'running', output: 'half' })).toEqual({
      status: 200,
      outcome: 'running',
      cancel: false,
    });
    expect(await cronce.get(`/v1/occurrences/${id}`)).toMatchObject({ outcome: 'running', output: 'half' });

    await report(cronce, callback, {
      outcome: 'failed',
      reason: 'no disk',
      class: 'transient',
      effect: 'none',
    });
    expect(await report(cronce, callback, { outcome: 'succeeded' })).toMatchObject({ outcome: 'failed' });
    expect((await cronce.finished(id)).failure).toEqual({
      class: 'transient',
      code: 'reported',
      effect: 'none',
      reason: 'no disk',
    });
    await cronce.recorded('next', 'succeeded');
    expect(receiver.of('job')).toHaveLength(1);
  });

  test('takes a report that comes before the answer, and the first ending wins', async ({ scope }) => {
    const { cronce, receiver, id, callback } = await begin(scope, { path: '/hang' });
    await report(cronce, callback, { outcome: 'failed', reason: 'early'.repeat(500), output: null });
    receiver.release();
    await cronce.perform(http(receiver.url), { limit: 'one' });
    expect(await cronce.finished(id)).toMatchObject({
      outcome: 'failed',
      failure: { reason: 'early'.repeat(200) },
    });
    expect((await cronce.get('/v1/status')).totals.occurrences).toMatchObject({ failed: 1, succeeded: 1 });
  });

  test('takes a report although its instance died before the answer', async ({ scope }) => {
    const { cronce, start, id, callback } = await begin(scope, { path: '/hang' });
    await cronce.stop('SIGKILL');
    const next = await start();
    await eventually(async () => (await next.get(`/v1/occurrences/${id}`)).reportBy);
    expect(await report(next, callback, { outcome: 'succeeded' })).toMatchObject({ outcome: 'succeeded' });
    expect(await next.get('/v1/limits/one')).toMatchObject({ running: 0 });
  });

  test('is lost after silence, until a late report', async ({ scope }) => {
    const { cronce, id, callback } = await begin(scope, { timeout: '3s' });
    expect(await cronce.finished(id)).toMatchObject({
      outcome: 'lost',
      failure: { code: 'no_report', effect: 'possible' },
    });
    expect(await cronce.get('/v1/limits/one')).toMatchObject({ running: 0 });
    await report(cronce, callback, { outcome: 'succeeded' });
    expect(await cronce.finished(id)).toMatchObject({ outcome: 'succeeded' });
  });

  test('passes a cancellation on in the reply', async ({ scope }) => {
    const { cronce, id, callback } = await begin(scope);
    await cronce.post(`/v1/occurrences/${id}/cancel`);
    expect(await report(cronce, callback, { outcome: 'running' })).toMatchObject({ cancel: true });
    expect(await report(cronce, callback, { outcome: 'failed' })).toMatchObject({ outcome: 'cancelled' });
  });

  test('does not start again when Redis forgets it', async ({ scope }) => {
    const [{ cronce, redis }, receiver] = [await startGroup(scope, 1), await startReceiver(scope)];

    await cronce.put('job', {
      at: soon(4000),
      action: http(`${receiver.url}/status/202`, { completion: 'callback' }),
    });
    await redis.admin.save();
    await eventually(() => receiver.arrivals.length);
    await redis.kill();
    await redis.start();
    expect(await cronce.recorded('job', 'lost')).toMatchObject([{ failure: { code: 'store_reset' } }]);
    expect(receiver.arrivals).toHaveLength(1);
  });

  test('has a token that is good for one occurrence, and is shown nowhere', async ({ scope }) => {
    const { cronce, redis, id, callback } = await begin(scope);
    const token = new URL(callback).searchParams.get('token');
    const echo = await startReceiver(scope, {
      answer: ({ headers }, response) => response.writeHead(500).end(headers['cronce-callback']),
    });
    const other = await cronce.perform(http(echo.url, { completion: 'callback' }));
    const otherUrl = new URL(echo.arrivals[0].headers['cronce-callback']);
    expect(JSON.stringify(other)).not.toContain(otherUrl.searchParams.get('token'));
    for (const wrong of [new URL(callback).pathname + otherUrl.search, new URL(callback).pathname])
      expect(await report(cronce, cronce.url + wrong, { outcome: 'succeeded' })).toMatchObject({
        status: 401,
      });
    expect((await report(cronce, callback, { outcome: 'done' })).status).toBe(400);
    expect((await report(cronce, callback, { outcome: 'running', output: 'x'.repeat(300_000) })).status).toBe(
      413,
    );

    await report(cronce, callback, { outcome: 'failed', reason: callback, output: callback });
    const page = await fetch(`${cronce.url}/occurrences/${id}`, {
      headers: { cookie: await signIn(cronce.url) },
    });
    const stored = await Promise.all(
      ['records', 'callbacks'].map((key) => redis.admin.hgetall(`{group}:${key}`)),
    );
    const shown = JSON.stringify([await cronce.finished(id), await page.text(), cronce.lines, stored]);
    expect(shown).toContain('/v1/callbacks/');
    expect(shown).not.toContain(token);
  });

  test('needs a public URL for a receiver on another machine', async ({ scope }) => {
    const { cronce, start } = await startGroup(scope, 1);
    const definition = { ...NEVER, action: http('https://worker.example', { completion: 'callback' }) };
    await expect(cronce.put('job', definition)).rejects.toThrow('--public-url');
    const reachable = await start({ args: ['--public-url', 'https://cronce.example'] });
    expect(await reachable.put('job', definition)).toMatchObject({ timeout: '24h' });
  });

  test('works with the example receiver', async ({ scope }) => {
    const { cronce } = await startGroup(scope, 1);
    const { lines } = startProcess(scope, process.execPath, [`${ROOT}examples/callback-receiver.mjs`, '0']);
    const [port] = await eventually(() => /\d+$/.exec(lines[0]));
    expect(await cronce.perform(http(`http://127.0.0.1:${port}`, { completion: 'callback' }))).toMatchObject({
      outcome: 'succeeded',
      output: 'exported 3 parts',
    });
  });
});
