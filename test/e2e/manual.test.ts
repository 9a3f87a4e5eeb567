import { describe, expect } from 'vitest';
import { http, NEVER, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const shared = fileScope();
const redis = await startRedis(shared);
const receiver = await startReceiver(shared);
const cronce = await startCronce(shared, { redis });
const at = (path) => http(`${receiver.url}${path}`);
const askToRun = (name, body, headers = {}) =>
  cronce.request('POST', `/v1/schedules/${name}/run`, body, headers);

/** A schedule whose one occurrence has ended, and whose action would now succeed. */
async function afterOneOccurrence(name, path) {
  const timing = { at: new Date(Date.now() + 500).toISOString() };
  await cronce.put(name, { ...timing, action: at(path) });
  const [original] = await cronce.recorded(name, 'succeeded,failed');
  await cronce.put(name, { ...timing, action: at('/ok') });
  return original;
}

describe.concurrent('manual runs', () => {
  test('three requests with one key run once', async () => {
    await cronce.put('keyed', { ...NEVER, overlap: 'allow', action: at('/ok') });
    const ask = () => askToRun('keyed', undefined, { 'idempotency-key': 'close-the-month' });
    const replies = await Promise.all([ask(), ask(), ask()]);
    const done = await cronce.finished(replies[0].body.id);
    replies.push(await ask());
    expect(replies.map(({ status, body }) => [status, body.id])).toEqual(replies.map(() => [202, done.id]));
    expect(done).toMatchObject({
      trigger: 'manual',
      requestedBy: 'admin',
      outcome: 'succeeded',
      output: 'answered',
    });
    expect(receiver.of('keyed').map(({ key }) => key)).toEqual([done.id]);
  });

  test('it works on a paused schedule, and does not move the schedule', async () => {
    const { nextAt } = await cronce.put('resting', { cron: '@yearly', action: at('/ok') });
    await cronce.post('/v1/schedules/resting/pause');
    expect((await cronce.finished((await cronce.run('resting')).id)).outcome).toBe('succeeded');
    expect((await cronce.post('/v1/schedules/resting/resume')).nextAt).toBe(nextAt);
  });

  test('it obeys overlap, and can be cancelled from another instance', async ({ scope }) => {
    const other = await startCronce(scope, { redis, prefix: cronce.prefix, args: ['--pools', 'other'] });
    await cronce.put('busy', { ...NEVER, action: at('/hang') });
    const { id } = await cronce.run('busy');
    expect((await askToRun('busy')).status).toBe(409);
    await eventually(() => receiver.of('busy').length === 1);
    await other.post(`/v1/occurrences/${id}/cancel`);
    expect(await cronce.finished(id)).toMatchObject({
      outcome: 'cancelled',
      failure: { code: 'cancelled', effect: 'possible', reason: 'cancelled by admin' },
    });
    expect((await cronce.request('POST', `/v1/occurrences/${id}/cancel`)).status).toBe(409);
    expect((await askToRun('busy')).status).toBe(202);
  });

  test('a pending run is cancelled with no effect, by a person or by an edit', async ({ scope }) => {
    await cronce.put('waiting', { ...NEVER, pool: 'later', action: at('/ok') });
    const cancelled = await cronce.post(`/v1/occurrences/${(await cronce.run('waiting')).id}/cancel`);
    expect(cancelled).toMatchObject({ outcome: 'cancelled', failure: { code: 'cancelled', effect: 'none' } });
    const { id } = await cronce.run('waiting');
    await cronce.put('waiting', { ...NEVER, pool: 'later', action: at('/other') });
    await startCronce(scope, { redis, prefix: cronce.prefix, args: ['--pools', 'later'] });
    expect((await cronce.finished(id)).failure).toMatchObject({ code: 'changed', effect: 'none' });
    expect(receiver.of('waiting')).toEqual([]);
  });

  test('a pending run that nobody takes is missed', async () => {
    await cronce.put('ignored', { ...NEVER, pool: 'nobody', startWithin: '1s', action: at('/ok') });
    expect((await cronce.finished((await cronce.run('ignored')).id)).outcome).toBe('missed');
  });

  test('a run for an occurrence with no effect carries its identity, and is not repeated', async () => {
    const original = await afterOneOccurrence('refused', '/status/429');
    const rerun = await cronce.finished((await cronce.run('refused', { for: original.id })).id);
    expect(rerun).toMatchObject({
      for: original.id,
      scheduledFor: original.scheduledFor,
      outcome: 'succeeded',
    });
    const identities = receiver
      .of('refused')
      .map(({ key, headers }) => [key, headers['cronce-scheduled-for']]);
    expect(identities).toEqual([0, 1].map(() => [original.id, original.scheduledFor]));
    for (const reference of [original.id, original.scheduledFor, rerun.id]) {
      expect(await askToRun('refused', { for: reference })).toMatchObject({
        status: 409,
        body: { detail: expect.stringContaining(`${rerun.id} succeeded`) },
      });
    }
  });

  test('a run for an occurrence that succeeded or may have taken effect needs force', async () => {
    for (const [name, path] of [
      ['done', '/ok'],
      ['unsure', '/status/500'],
    ]) {
      const original = await afterOneOccurrence(name, path);
      expect((await askToRun(name, { for: original.id })).status).toBe(409);
      const forced = await cronce.finished(
        (await cronce.run(name, { for: original.id, force: true, newKey: true })).id,
      );
      expect(receiver.of(name).map(({ key }) => key)).toEqual([original.id, forced.id]);
    }
  });

  test('a plain run may have been meant for the failure before it, which then needs force', async () => {
    const original = await afterOneOccurrence('repaired', '/status/401');
    const plain = await cronce.finished((await cronce.run('repaired')).id);
    expect(await askToRun('repaired', { for: original.id })).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining(`${plain.id} was run by hand after it`) },
    });
  });

  test('of two who confirm the same warning, the second is told of the first', async () => {
    const original = await afterOneOccurrence('confirmed', '/status/500');
    const advise = async () => (await cronce.get(`/v1/occurrences/${original.id}/reruns`)).advice;
    const confirm = ({ seen }) => askToRun('confirmed', { for: original.id, force: true, seen });
    const shown = await advise();
    const first = await cronce.finished((await confirm(shown)).body.id);
    expect(first).toMatchObject({ forced: true, outcome: 'succeeded' });
    expect(await confirm(shown)).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining(`admin has run it by hand since you looked, as ${first.id}`) },
    });
    expect(receiver.of('confirmed')).toHaveLength(2);
    expect((await confirm(await advise())).status).toBe(202);
  });

  test('of many requests at once for one occurrence, one runs', async () => {
    const original = await afterOneOccurrence('raced', '/status/429');
    await cronce.put('raced', { at: original.scheduledFor, overlap: 'allow', action: at('/ok') });
    const replies = await Promise.all(
      Array.from({ length: 8 }, () => askToRun('raced', { for: original.id })),
    );
    expect(replies.filter(({ status }) => status === 202)).toHaveLength(1);
  });

  test('a date stands for its one occurrence in the zone of the schedule', async () => {
    await cronce.put('daily', {
      cron: '30 0 * * *',
      timezone: 'Asia/Tokyo',
      action: at('/close?date={{scheduledDate}}'),
    });
    const run = await cronce.finished((await cronce.run('daily', { for: '2026-03-01', force: true })).id);
    expect(run.scheduledFor).toBe('2026-02-28T15:30:00.000Z');
    expect(receiver.of('daily')[0].url).toBe('/close?date=2026-03-01');
  });

  test('a future instant, an unclear date and a foreign id are refused', async () => {
    await cronce.put('hourly', { cron: '@hourly', action: at('/ok') });
    for (const reference of ['2190-01-01T00:00:00Z', '2026-03-01', 'daily@20260228T153000Z', 'yesterday']) {
      expect(await askToRun('hourly', { for: reference })).toMatchObject({
        status: 400,
        body: { errors: [{ field: 'for' }] },
      });
    }
  });

  test('a note is kept with its author, and changes nothing else', async () => {
    const before = await cronce.perform(at('/status/500'));
    const text = 'checked\tby hand \ud83d\n"fine"';
    expect(await cronce.post(`/v1/occurrences/${before.id}/note`, { note: text })).toEqual({
      ...before,
      note: { text, by: 'admin', at: expect.any(String) },
    });
  });
});
