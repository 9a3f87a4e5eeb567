import { expect } from 'vitest';
import { http, NEVER } from '../support/cronce.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { startOffice } from './support.ts';

test.concurrent(
  'it says who did what, holds no credential, is logged, and outlives its schedule',
  async ({ scope }) => {
    const office = await startOffice(scope);
    const { cronce, receiver } = office;
    const { token } = await cronce.post('/v1/tokens', { name: 'dana', role: 'admin' });
    const dana = { authorization: `Bearer ${token}` };
    office.refuse.set('invoices', 500);
    const brief = { retention: { age: '1s' } };
    const { id, scheduledFor: at } = await office.once('invoices', brief);
    const secret = { headers: { 'X-Partner': 'hush-hush' } };
    const edited = {
      ...brief,
      at,
      timezone: 'Asia/Tokyo',
      alerts: { slack: `${receiver.url}/hush-hush` },
      action: http(receiver.url, secret),
    };
    await cronce.call('PUT', '/v1/schedules/invoices', edited, dana);
    const forced = await cronce.finished((await cronce.run('invoices', { for: id, force: true }, dana)).id);
    await cronce.post(`/v1/occurrences/${id}/note`, { note: '=1+1' });
    await cronce.post('/v1/schedules/invoices/pause', { until: '1h' });
    await cronce.post('/v1/schedules/invoices/resume');
    await cronce.post(`/v1/occurrences/${id}/ack`, { note: 'paid' });
    await cronce.call('PUT', '/v1/limits/crm', { concurrent: 2 });
    await cronce.call('DELETE', '/v1/limits/crm');
    await cronce.call('DELETE', '/v1/tokens/dana');
    await eventually(async () => (await cronce.request('GET', '/v1/schedules/invoices')).status === 404);

    const entries = (await cronce.all('/v1/audit', { limit: '3' })).reverse();
    expect(entries.map(({ type }) => type).join(' ')).toBe(
      'token_created created edited forced annotated paused resumed acknowledged limit_set limit_deleted token_revoked',
    );
    expect(await cronce.all('/v1/audit', { schedule: 'invoices', by: 'dana' })).toMatchObject([
      { type: 'forced', subject: forced.id, for: id },
      {
        type: 'edited',
        changes: expect.arrayContaining([{ field: 'timezone', before: 'UTC', after: 'Asia/Tokyo' }]),
      },
    ]);
    expect(await cronce.all('/v1/audit', { type: 'paused,resumed', until: entries[5].at })).toContainEqual(
      entries[5],
    );
    expect(await cronce.all('/v1/audit', { since: '2190-01-01' })).toEqual([]);
    expect(cronce.logs().flatMap(({ audit }) => audit ?? [])).toEqual(entries);

    const csv = await cronce.get('/v1/audit?format=csv');
    expect(csv).toBe((await office.cli('audit', '--csv')).stdout);
    expect(csv).toContain(',admin,annotated,invoices,');
    expect(csv + JSON.stringify(entries)).not.toMatch(/hush-hush|cronce_/);
    expect((await office.cli('audit', 'invoices', '--type', 'forced')).stdout).toContain(`for ${id}`);
    expect((await cronce.request('GET', '/v1/audit?cursor=PngteA')).status).toBe(400);
  },
);

test.concurrent('an entry is kept for 400 days', async ({ scope }) => {
  const { cronce, redis } = await startOffice(scope);
  const daysAgo = (days) => Date.now() - days * 86_400_000;
  for (const days of [401, 399])
    for (let index = 0; index < 3000; index++)
      void redis.admin.xadd(
        '{office}:audit',
        `${daysAgo(days)}-*`,
        'line',
        `${daysAgo(days)}\tcreated\ts${days}-${index}\t\t"a"\t`,
      );
  await redis.admin.ping();
  await cronce.put('new', { ...NEVER, action: http('http://127.0.0.1:1') });
  await eventually(async () => (await cronce.all('/v1/audit', { schedule: 's401-0' })).length === 0);
  expect(await cronce.all('/v1/audit', { schedule: 's399-0' })).toHaveLength(1);
});
