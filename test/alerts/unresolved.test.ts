import { expect } from 'vitest';
import { startOffice } from '../recovery/support.ts';
import { http } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { crowd, soon } from '../waiting/support.ts';

async function startHook(scope) {
  const { url, arrivals } = await startReceiver(scope);
  const notices = () => arrivals.map(({ body }) => JSON.parse(body)).flatMap((each) => each.notices ?? each);
  return { url, arrivals, notices, ofType: (type) => notices().filter((notice) => notice.type === type) };
}

test.concurrent(
  'every new unresolved occurrence of a manual schedule is told, in ever fewer digests',
  async ({ scope }) => {
    const hook = await startHook(scope);
    const { cronce, receiver } = await startOffice(scope, { env: { CRONCE_ALERT_WEBHOOK: hook.url } });
    const failing = {
      every: '2s',
      overlap: 'allow',
      startAt: soon(2000),
      endAt: soon(13_500),
      action: http(`${receiver.url}/status/500`),
    };
    await cronce.put('manual', { ...failing, recovery: 'manual' });
    await cronce.put('next', failing);
    const failures = await cronce.recorded('manual', 'failed', 6);
    const toldOf = (name) => hook.notices().filter(({ schedule }) => schedule === name);
    await eventually(() => toldOf('manual').length >= 6);
    expect(toldOf('manual').map(({ occurrence }) => occurrence)).toEqual(failures.map(({ id }) => id));
    expect(toldOf('next')).toMatchObject([{ type: 'unhealthy' }]);
    expect(hook.arrivals.length).toBeLessThan(6);
  },
);

test.concurrent('a reminder is repeated until somebody acknowledges', async ({ scope }) => {
  const hook = await startHook(scope);
  const office = await startOffice(scope, {
    env: { CRONCE_ALERT_WEBHOOK: hook.url, CRONCE_ALERT_REPEAT: '2s' },
  });
  await office.outage('quiet', 1, { alerts: { repeat: false } });
  await office.outage('daily', 1, { alerts: { repeat: '1d' } });
  await office.outage('acked', 3);
  await office.outage('witness', 1);
  const of = (name) => hook.ofType('reminder').filter(({ schedule }) => schedule === name);
  await eventually(() => of('acked').length >= 2);
  expect(of('acked')[0]).toMatchObject({
    summary: 'acked still has 3 unresolved occurrences',
    unresolved: 3,
  });
  const { seen } = await office.cronce.post('/v1/ack', { schedule: 'acked' });
  await eventually(() => of('witness').filter(({ at }) => at > seen).length >= 2);
  const ackedAt = (await office.cronce.get('/v1/audit?type=acknowledged')).items[0].at;
  expect([of('acked').filter(({ at }) => at > ackedAt), of('quiet'), of('daily')]).toEqual([[], [], []]);
});

const KEY = '0123456789abcdef0123456789abcdef';

/** Keeps incidents, and refuses what the Events API's documentation says that it refuses. */
async function startPagerDuty(scope, most = 120) {
  const service = { open: new Map(), triggers: 0, refusals: 0, early: 0 };
  let [calls, closedUntil] = [0, 0];
  const { url } = await startReceiver(scope, {
    answer({ url: path, body }, response) {
      const { routing_key: key, event_action: action, dedup_key: incident, payload } = JSON.parse(body);
      if (Date.now() < closedUntil) service.early++;
      if (++calls > most) {
        [calls, closedUntil] = [0, Date.now() + 3000];
        service.refusals++;
        return response.writeHead(429, { 'retry-after': '3' }).end();
      }
      const isWhole =
        action === 'resolve' ||
        (payload.source && payload.severity && Buffer.byteLength(payload.summary) <= 1024);
      if (path !== '/v2/enqueue' || key !== KEY || incident.length > 255 || !isWhole)
        return response.writeHead(400).end();
      if (action === 'resolve') service.open.delete(incident);
      else service.triggers += Number(Boolean(service.open.set(incident, payload)));
      return response.writeHead(202).end();
    },
  });
  return Object.assign(service, { address: `${url}/v2/enqueue?routing_key=${KEY}` });
}

test.concurrent('a PagerDuty incident lasts until its schedule has nothing unresolved', async ({ scope }) => {
  const service = await startPagerDuty(scope);
  const office = await startOffice(scope, { env: { CRONCE_ALERT_PAGERDUTY: service.address } });
  const { cronce } = office;
  const ids = await office.outage('billing', 2);
  await office.outage('sync', 2, { recovery: 'next' });
  await eventually(() => service.open.size === 2);
  await cronce.finished((await cronce.run('billing', { for: ids[0] })).id);
  await cronce.finished((await cronce.run('sync')).id);
  await eventually(() => service.open.size === 1);
  expect([...service.open.values()]).toMatchObject([
    { summary: expect.stringContaining('billing is unhealthy') },
  ]);
  await cronce.post(`/v1/occurrences/${ids[1]}/ack`);
  await eventually(() => service.open.size === 0);

  expect((await cronce.post('/v1/alerts/test')).items).toEqual([{ channel: 'pagerduty' }]);
  expect([service.triggers, service.open.size]).toEqual([3, 0]);
});

test.concurrent(
  'a crowd is one incident, which keeps to the rate, the length and Retry-After',
  async ({ scope }) => {
    const service = await startPagerDuty(scope, 1);
    const office = await startOffice(scope);
    const { cronce } = office;
    const alerts = { pagerduty: service.address };
    const action = { type: 'command', command: 'true', cwd: `/${'€'.repeat(900)}` };
    await office.once('wordy', { alerts, action });
    await eventually(() => service.open.size === 1);
    const fields = { at: soon(), tags: ['crowd'], alerts, action: http(`${office.receiver.url}/status/500`) };
    await cronce.post('/v1/apply', { schedules: crowd('c', 300, fields) });
    await eventually(() => service.open.size === 2);
    await cronce.post('/v1/ack', { schedule: 'c-0' });
    await cronce.post('/v1/ack', { schedule: 'wordy' });
    await eventually(() => service.open.size === 1);
    await cronce.post('/v1/ack', { tag: 'crowd' });
    await eventually(() => service.open.size === 0);
    expect(service).toMatchObject({ triggers: 2, early: 0 });
    expect(service.refusals).toBeGreaterThan(0);

    const { token } = await cronce.post('/v1/tokens', { name: 'reader', role: 'viewer' });
    await cronce.put('bare', { every: '1h', enabled: false, alerts: { pagerduty: KEY }, action });
    const seen = await cronce.call('GET', '/v1/schedules?limit=1000', undefined, {
      authorization: `Bearer ${token}`,
    });
    expect(JSON.stringify([seen, cronce.lines])).not.toContain(KEY);
  },
);
