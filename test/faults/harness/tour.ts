import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { expect } from 'vitest';
import { createScheduler } from '../../../src/index.ts';
import { command, http, NEVER } from '../../support/cronce.ts';
import { fillFormat1 } from '../../support/format-1.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eventually } from '../../support/wait.ts';
import { signIn } from '../../support/watch.ts';

/** Has every script sent through the first member's proxy. Each step is tried until it works, as a person would. */
export async function useEveryScript(scope, world) {
  await useRoutes(world);
  await useRecovery(world);
  await useRareScripts(scope, world);
  await world.members[0].restart('SIGTERM');
}

async function useRoutes({ api, schedules: [schedule], receiver }) {
  const occurrence = `/v1/occurrences/${[...receiver.arrivals.keys()][0]}`;
  const answered = async (...request) => (await api.request(...request)).status < 500;
  for (const step of [
    () => api.put(schedule.name, { ...schedule, description: 'edited' }),
    () => api.post('/v1/schedules/s2/pause', { until: '1s' }),
    () => api.run('s1', undefined, { 'idempotency-key': 'once' }),
    () => answered('POST', `${occurrence}/cancel`),
    () => api.post(`${occurrence}/note`, { note: 'seen' }),
    () => api.get(`${occurrence}/reruns`),
    () => api.get(`/v1/schedules/${schedule.name}/changes`),
    () => api.get('/v1/schedules?source=api&health=healthy'),
    () => answered('POST', '/v1/tokens', { name: 'ci', role: 'viewer' }),
    async () => {
      const { name, token } = await api.post('/v1/tokens', { name: randomUUID(), role: 'viewer' });
      await api.call('GET', '/v1/status', undefined, { authorization: `Bearer ${token}` });
      // The request does not wait for its use to be noted.
      return (await api.get('/v1/tokens')).items.find((each) => each.name === name).lastUsedAt;
    },
    () => api.get('/v1/tokens'),
    () => answered('DELETE', '/v1/tokens/ci'),
    () => api.get('/v1/audit'),
    () => api.get('/v1/upcoming'),
    () => api.get('/v1/waiting'),
    () => api.get('/v1/limits'),
    () => api.call('PUT', '/v1/calendars/desk', { include: 'target' }),
    async () => (await fetch(api.url, { headers: { cookie: await signIn(api.url) }, redirect: 'manual' })).ok,
  ])
    await eventually(step);
}

async function useRecovery({ api, receiver }) {
  const owing = { every: '1s', recovery: 'manual', pool: 'unserved', action: http(`${receiver.url}/ok`) };
  await eventually(() => api.put('owing', owing));
  await eventually(async () => (await api.get('/v1/schedules/owing')).unresolved > 1);
  const id = await eventually(async () => {
    await api.post('/v1/catch-up', { schedule: 'owing' });
    return (await api.all('/v1/catch-ups')).find(({ schedule }) => schedule === 'owing').id;
  });
  await eventually(() => api.post(`/v1/catch-ups/${id}/stop`));
  await eventually(async () => (await api.request('DELETE', '/v1/schedules/owing')).status < 500);
  await eventually(() => api.post('/v1/ack', { schedule: 'owing' }));
}

/** On a second store in the same Redis, since these need damage that the world's own checks would report. */
async function useRareScripts(scope, { store, members: [{ proxy }] }) {
  const [{ admin }, hook] = [await store.primary(), await startReceiver(scope)];
  await fillFormat1(admin, 1000);
  const options = {
    redis: proxy.url,
    lease: '4s',
    log: pino({ enabled: false }),
    alerts: { webhook: hook.url, pagerduty: `${hook.url}/?routing_key=key` },
  };
  const reader = await eventually(() => createScheduler({ ...options, fire: false }), 60_000);
  scope.defer(() => reader.close());
  expect((await eventually(() => reader.status())).totals.occurrences.succeeded).toBe(1000);

  const scheduler = await eventually(() => createScheduler({ ...options, maxRecords: 100 }));
  scope.defer(() => scheduler.close({ drain: '0s' }));
  await eventually(async () => (await scheduler.status()).totals.occurrences.succeeded <= 100);

  const schedules = Array.from({ length: 201 }, (_, n) => ({
    name: `staged-${n}`,
    ...NEVER,
    action: command('true'),
  }));
  await eventually(() => scheduler.apply({ schedules }));
  await eventually(() => scheduler.put({ name: 'corrupt', every: '1s', action: command('exit 1') }));
  await eventually(async () => {
    // A turn at an outbox whose reply was lost would otherwise last a minute.
    for (const id of await admin.zrange('{cronce}:outboxes', 0, -1))
      await admin.zadd('{cronce}:outboxes', 'XX', 0, id);
    return hook.arrivals.some(({ body }) => body.includes('routing_key'));
  });
  await admin.hset('{cronce}:schedules', 'corrupt', '{');
  await eventually(async () => (await scheduler.status()).problems.join().includes('cannot be read'));

  await eventually(() => scheduler.put({ name: 'dropped', ...NEVER, action: command('true') }));
  await admin.zrem('{cronce}:due:default', 'dropped');
  await eventually(() => admin.zscore('{cronce}:due:default', 'dropped'));
  await eventually(() =>
    scheduler.put({ name: 'brief', at: '2020-01-01', retention: { age: '1s' }, action: command('true') }),
  );
  await eventually(() => scheduler.ackAll({ schedule: 'brief' }));
  await eventually(async () => !(await admin.hexists('{cronce}:states', 'brief')), 90_000);
  await admin.hset('{cronce}:meta', 'writtenAt', Date.now() + 3_600_000);
  await eventually(
    async () => (
      await scheduler.rewind().catch(() => {}),
      (await admin.hget('{cronce}:meta', 'writtenAt')) <= Date.now()
    ),
  );

  // Its lease lapses, and then its claim is missing, while it runs.
  await eventually(() => scheduler.put({ name: 'long', ...NEVER, action: command('echo begun; sleep 600') }));
  const { id } = await eventually(() => scheduler.run('long', { idempotencyKey: 'once' }));
  await eventually(async () => (await scheduler.occurrence(id)).output);
  const { instance } = await eventually(() => scheduler.occurrence(id));
  await admin.zrem('{cronce}:leases', instance);
  await eventually(() => admin.zscore('{cronce}:leases', instance));
  await admin.hdel('{cronce}:records', id);
  await admin.hset(`{cronce}:cancels:${instance}`, id, '"somebody"');
  await eventually(async () => (await scheduler.occurrence(id)).outcome === 'cancelled');
}
