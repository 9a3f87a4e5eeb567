import { describe, expect } from 'vitest';
import { instantOf, scheduledId } from '../../src/model/occurrence-id.ts';
import { scheduleSchema } from '../../src/scheduler/definition.ts';
import { http, NEVER } from '../support/cronce.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { startOffice } from './support.ts';

const office = await startOffice(fileScope());
const { cronce, refuse, receiver } = office;
const iso = (id, shift = 0) => new Date(instantOf(id) + shift).toISOString();
const read = (id) => cronce.get(`/v1/occurrences/${id}`);

test.for([
  [{ cron: '30 2 * * *' }, 'manual'],
  [{ cron: '@monthly' }, 'manual'],
  [{ every: '24h' }, 'manual'],
  [NEVER, 'manual'],
  [{ cron: '0 9,17 * * *' }, 'next'],
  [{ every: '23h' }, 'next'],
  [{ every: '1m', action: http('http://host/{{ scheduledDate }}') }, 'manual'],
  [{ every: '1m', action: http('http://host/', { json: { at: '{{scheduledFor}}' } }) }, 'manual'],
  [{ cron: '@daily', recovery: 'next' }, 'next'],
])('%j has the recovery %s', ([fields, recovery]) => {
  expect(scheduleSchema.parse({ name: 'a', action: http('http://host/'), ...fields }).recovery).toBe(
    recovery,
  );
});

describe.concurrent('what is unresolved', () => {
  test.for(['manual', 'next'])('a later success, with the recovery %s', async (recovery) => {
    const name = `later-${recovery}`;
    refuse.set(name, 503);
    await cronce.put(name, { every: '1s', recovery, action: http(receiver.url) });
    await cronce.recorded(name, 'failed', 2);
    expect(await office.unresolved(name)).toBeGreaterThanOrEqual(2);
    refuse.delete(name);
    await cronce.recorded(name, 'succeeded');
    const failures = await cronce.history(name, { outcome: 'failed' });
    const left = await cronce.history(name, { outcome: 'failed', unresolved: 'true' });
    expect(left).toEqual(recovery === 'manual' ? failures : []);
    if (recovery === 'next')
      expect(failures[0]).toMatchObject({ unresolved: 0, resolution: { type: 'later_success' } });
    await cronce.post(`/v1/schedules/${name}/pause`);
  });

  test('a run for it resolves it only by succeeding', async () => {
    refuse.set('rerun', 401);
    const { id, unresolved } = await office.once('rerun');
    await cronce.finished((await cronce.run('rerun', { for: id })).id);
    expect([unresolved, await office.unresolved('rerun')]).toEqual([1, 1]);
    refuse.delete('rerun');
    const run = await cronce.finished((await cronce.run('rerun', { for: id })).id);
    expect(await read(id)).toMatchObject({ unresolved: 0, resolution: { type: 'run', id: run.id } });
    expect(await office.unresolved('rerun')).toBe(0);
  });

  test('what a person chose is never unresolved', async () => {
    refuse.set('classified', 404);
    expect(await office.once('classified', { classify: { 404: 'skipped' } })).toMatchObject({
      unresolved: 0,
    });
    office.hang.add('cancelled');
    const ending = office.once('cancelled');
    const [{ id }] = await cronce.recorded('cancelled', 'running');
    await cronce.post(`/v1/occurrences/${id}/cancel`);
    expect(await ending).toMatchObject({ outcome: 'cancelled', unresolved: 0 });
    expect((await cronce.request('POST', `/v1/occurrences/${id}/ack`)).status).toBe(409);
  });

  test('an acknowledgement runs nothing, names its author, and tells a second person', async () => {
    refuse.set('acked', 500);
    const { id } = await office.once('acked');
    expect(await cronce.post(`/v1/occurrences/${id}/ack`, { note: 'sent by hand' })).toMatchObject({
      unresolved: 0,
      resolution: { type: 'acknowledged', by: 'admin', note: 'sent by hand' },
    });
    const second = await cronce.request('POST', `/v1/occurrences/${id}/ack`);
    expect([second.status, second.body.detail]).toEqual([
      409,
      expect.stringContaining('admin acknowledged it'),
    ]);
    expect(office.keysOf('acked')).toEqual([id]);
  });

  test('an acknowledged occurrence may have been done in another way, so running it needs force', async () => {
    const ids = await office.outage('by-post', 2);
    await cronce.post(`/v1/occurrences/${ids[1]}/ack`, { note: 'sent by post' });
    const refused = await cronce.request('POST', '/v1/schedules/by-post/run', { for: ids[1] });
    expect([refused.status, refused.body.detail]).toEqual([409, expect.stringContaining('sent by post')]);
    expect((await cronce.request('POST', '/v1/schedules/by-post/run', { for: ids[0] })).status).toBe(202);
  });

  test('the list says when a rerun may have taken effect', async () => {
    const [id] = await office.outage('doubted', 1);
    refuse.set(id, 500);
    await cronce.finished((await cronce.run('doubted', { for: id })).id);
    expect(await cronce.history('doubted', { unresolved: 'true' })).toMatchObject([
      { id, rerunInDoubt: true },
    ]);
  });

  test('an edit that changes the default recovery resolves nothing', async () => {
    refuse.set('flipped', 500);
    const { id } = await office.once('flipped');
    refuse.delete('flipped');
    await cronce.put('flipped', { every: '1s', action: http(receiver.url) });
    await cronce.recorded('flipped', 'succeeded', 2);
    expect(await office.unresolved('flipped')).toBe(1);
    await cronce.post(`/v1/occurrences/${id}/ack`);
    refuse.set('flipped', 500);
    await cronce.recorded('flipped', 'failed', 2);
    refuse.delete('flipped');
    await eventually(async () => (await office.unresolved('flipped')) === 0);
    await cronce.call('DELETE', '/v1/schedules/flipped');
  });

  test('a part of a stretch with no count can be acknowledged', async () => {
    const ids = await office.outage('uncounted', 10_002);
    expect(await cronce.post('/v1/ack', { schedule: 'uncounted', since: iso(ids.at(-5)) })).toMatchObject({
      count: 5,
    });
    expect(
      (await cronce.post('/v1/catch-up', { schedule: 'uncounted', since: iso(ids.at(-6)), dryRun: true }))
        .runs,
    ).toHaveLength(1);
  });

  test('each occurrence of a stretch is resolved by itself, also after an edit', async () => {
    const ids = await office.outage('six', 6);
    await cronce.put('six', { cron: '0 0 1 1 *', action: http(receiver.url) });
    await cronce.finished((await cronce.run('six', { for: ids[2] })).id);
    await cronce.post(`/v1/occurrences/${ids[0]}/ack`);
    expect(await read(ids[4])).toMatchObject({ id: ids[0], count: 6, unresolved: 4 });
    const items = await cronce.all(`/v1/occurrences/${ids[0]}/stretch`, { limit: '4' });
    expect(items.map(({ id, unresolved, resolution }) => [id, unresolved, resolution?.type])).toEqual(
      ids.map((id, index) => [id, index !== 0 && index !== 2, { 0: 'acknowledged', 2: 'run' }[index]]),
    );
    const part = { schedule: 'six', since: iso(ids[1]), until: iso(ids[3]) };
    expect(await cronce.post('/v1/ack', { ...part, dryRun: true })).toMatchObject({ count: 2 });
    expect(await cronce.post('/v1/ack', part)).toMatchObject({ count: 2 });
    expect(await office.unresolved('six')).toBe(2);
    expect(await cronce.post('/v1/ack', { schedule: 'six' })).toMatchObject({ count: 2 });
    expect(await cronce.history('six', { unresolved: 'true' })).toEqual([]);
  });

  test('a time between two occurrences of a stretch is none of them', async () => {
    const ids = await office.outage('between', 3);
    const between = scheduledId('between', instantOf(ids[1]) + 60_000);
    expect((await cronce.request('POST', '/v1/schedules/between/run', { for: between })).status).toBe(409);
    expect((await cronce.request('POST', `/v1/occurrences/${between}/ack`)).status).toBe(404);
    await cronce.finished((await cronce.run('between', { for: between, force: true })).id);
    expect(await office.unresolved('between')).toBe(3);
  });

  test('a stretch is found by any span that reaches into it', async () => {
    const ids = await office.outage('spanning', 72, { tags: ['spanning'] });
    const span = { since: iso(ids[10]), until: iso(ids[20]) };
    const before = { until: iso(ids[0], -1) };
    for (const filter of [
      { schedule: 'spanning' },
      { tag: 'spanning' },
      { tag: 'spanning', unresolved: 'true' },
    ]) {
      expect(await cronce.all('/v1/occurrences', { ...filter, ...span, limit: '1' })).toMatchObject([
        { id: ids[0] },
      ]);
      expect(await cronce.all('/v1/occurrences', { ...filter, ...before })).toEqual([]);
    }
  });

  test('acknowledging many spares what went wrong after the person looked, and needs a bound', async () => {
    refuse.set('late-1', 500).set('late-2', 500);
    await office.once('late-1', { tags: ['late'] });
    const { count, seen } = await cronce.post('/v1/ack', { tag: 'late', dryRun: true });
    await office.once('late-2', { tags: ['late'] });
    expect([count, (await cronce.post('/v1/ack', { tag: 'late', seen })).count]).toEqual([1, 1]);
    expect(await office.unresolved('late-2')).toBe(1);
    expect((await cronce.request('POST', '/v1/ack', {})).status).toBe(400);
    expect((await cronce.request('POST', '/v1/ack', { schedule: 'mistyped' })).status).toBe(404);
  });

  test('a plain run may be meant for the last unresolved occurrence, whatever was resolved since', async () => {
    const ids = await office.outage('plain', 3);
    await cronce.post(`/v1/occurrences/${ids[2]}/ack`);
    await cronce.finished((await cronce.run('plain')).id);
    const { runs, left } = await cronce.post('/v1/catch-up', { schedule: 'plain', dryRun: true });
    expect(runs).toMatchObject([{ for: ids[0] }]);
    expect(left).toMatchObject([{ id: ids[1], reason: expect.stringContaining('was run by hand after it') }]);
    expect(await office.unresolved('plain')).toBe(2);
  });
});

test('the status, the metric and the CLI count occurrences, and retention takes none of them', async ({
  scope,
}) => {
  const own = await startOffice(scope);
  const [first] = await own.outage('kept', 5, { retention: { age: '1s', count: 1 }, overlap: 'allow' });
  own.refuse.set('brief', 500);
  await own.once('brief', { retention: { age: '1s' } });
  await own.once('done', { retention: { age: '1s' } });
  await own.cronce.call('DELETE', '/v1/schedules/kept');
  await eventually(async () => (await own.cronce.request('GET', '/v1/schedules/done')).status === 404);

  expect((await own.cronce.get('/v1/status')).totals.unresolved).toBe(6);
  expect(await own.cronce.get('/metrics')).toContain('\ncronce_unresolved 6\n');
  expect((await own.cli('status')).stdout).toMatch(/Unresolved +6/);
  expect((await own.cli('history', '--unresolved')).stdout).toContain(first);
  expect((await own.cli('ack', '--all')).code).toBe(2);
  expect((await own.cli('ack', '--all', '--yes')).stdout).toBe('Acknowledged 6 occurrences.\n');
  await eventually(async () => (await own.cronce.all('/v1/occurrences')).length === 0);
  expect((await own.cronce.all('/v1/schedules')).length).toBe(0);
  expect(await own.redis.admin.keys('{office}:*resolved:*')).toEqual([]);
});
