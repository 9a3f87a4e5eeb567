import { describe, expect } from 'vitest';
import { command, http, NEVER } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { soon, startGroup, waiting } from './support.ts';

describe.concurrent('after', () => {
  test('waits for a close that runs long, when both come in one apply for one instant', async ({ scope }) => {
    const [{ cronce }, receiver, at] = [await startGroup(scope), await startReceiver(scope), soon(3000)];
    const schedules = [
      { name: 'report', at, after: 'close', action: http(receiver.url) },
      { name: 'close', at, action: http(`${receiver.url}/hang`) },
    ];
    await cronce.post('/v1/apply', { schedules });
    await eventually(() => receiver.of('close').length);
    expect(await waiting(cronce)).toMatchObject([
      { schedule: 'report', for: [{ type: 'after', name: 'close' }] },
    ]);
    expect(receiver.of('report')).toEqual([]);
    receiver.release();
    await cronce.recorded('report', 'succeeded');
  });

  test('can be released by hand while it waits, with a pause and a run that ignores it', async ({
    scope,
  }) => {
    const [receiver, { cronce }, at] = [await startReceiver(scope), await startGroup(scope), soon()];
    const schedules = [
      { name: 'close', at, action: command('exit 1') },
      { name: 'report', at, after: 'close', action: http(receiver.url) },
    ];
    await cronce.post('/v1/apply', { schedules });
    await eventually(async () => (await cronce.get('/v1/schedules/report')).waiting);
    await cronce.post('/v1/schedules/report/pause');
    const [{ id }] = await cronce.recorded('report', 'skipped');
    await cronce.post('/v1/schedules/report/resume');
    await cronce.finished((await cronce.run('report', { for: id, ignoreAfter: true })).id);
    expect(receiver.arrivals.map(({ key }) => key)).toEqual([id]);
  });

  test('follows a close that a person repairs, and is missed without one', async ({ scope }) => {
    let status = 401;
    const receiver = await startReceiver(scope, {
      answer: ({ url }, response) => url === '/close' && response.writeHead(status).end(),
    });
    const [{ cronce }, at] = [await startGroup(scope), soon()];
    const schedules = [
      { name: 'close', at, action: http(`${receiver.url}/close`) },
      { name: 'report', at, after: 'close', action: http(receiver.url) },
      { name: 'hasty', at, after: ['close'], startWithin: '3s', action: http(receiver.url) },
    ];
    await cronce.post('/v1/apply', { schedules });
    const [[failed], [missed]] = [
      await cronce.recorded('close', 'failed'),
      await cronce.recorded('hasty', 'missed'),
    ];
    expect(missed.failure.reason).toContain('"close" to succeed');
    expect(receiver.of('report')).toEqual([]);
    const released = await cronce.run('hasty', { for: missed.id, ignoreAfter: true });
    expect(await cronce.finished(released.id)).toMatchObject({ outcome: 'succeeded', forced: true });
    status = 200;
    await cronce.run('close', { for: failed.id });
    await cronce.recorded('report', 'succeeded');
    expect(receiver.arrivals.map(({ headers }) => headers['cronce-schedule'])).toEqual([
      'close',
      'hasty',
      'close',
      'report',
    ]);
  });

  test('a waiting manual run overlaps nothing, is not doubled, and ends with an edit', async ({ scope }) => {
    const [{ cronce }, receiver] = [await startGroup(scope, 1), await startReceiver(scope)];
    const action = http(receiver.url);
    await cronce.put('never', { ...NEVER, action });
    await cronce.put('report', { at: soon(4000), after: 'never', action });
    await cronce.run('report');
    await waiting(cronce);
    await expect(cronce.run('report')).rejects.toThrow(/409/);
    await waiting(cronce, 2);
    expect(await cronce.history('report', { outcome: 'skipped' })).toEqual([]);

    await cronce.put('other', { ...NEVER, after: 'never', action });
    const { id } = await cronce.run('other');
    await eventually(async () => (await cronce.get(`/v1/occurrences/${id}`)).waiting);
    await cronce.put('other', { ...NEVER, action });
    expect(await cronce.finished(id)).toMatchObject({ outcome: 'cancelled', failure: { code: 'changed' } });
  });

  test('what waits says so by its id, and is recorded at once after a reset', async ({ scope }) => {
    const { cronce, redis } = await startGroup(scope, 1);
    const action = http('http://127.0.0.1:1');
    await cronce.put('close', { ...NEVER, action });
    await cronce.put('report', { at: soon(), after: 'close', action });
    const [{ id }] = await waiting(cronce);
    await expect(cronce.post(`/v1/occurrences/${id}/cancel`)).rejects.toThrow('pause its schedule');
    await redis.admin.save();
    await cronce.put('forgotten', { ...NEVER, action });
    await redis.kill();
    await redis.start();
    expect(await cronce.recorded('report', 'lost')).toMatchObject([{ failure: { code: 'store_reset' } }]);
  });

  test('refuses an unknown name, a cycle, and deleting what another waits for', async ({ scope }) => {
    const { cronce } = await startGroup(scope, 1);
    const schedule = (name, after) => ({ name, after, ...NEVER, action: http('http://127.0.0.1:1') });
    await expect(cronce.put('b', schedule('b', 'a'))).rejects.toThrow(/after.*"a/);
    await cronce.post('/v1/apply', { schedules: [schedule('c', 'b'), schedule('b', 'a'), schedule('a')] });
    await expect(cronce.put('a', schedule('a', 'c'))).rejects.toThrow(/a.*c.*b.*a/);
    await expect(cronce.put('a', schedule('a', 'a'))).rejects.toThrow(/ 4\d\d /);
    await expect(cronce.call('DELETE', '/v1/schedules/b')).rejects.toThrow(/409/);
    // The two would make a cycle together, so one of them is refused.
    await cronce.post('/v1/apply', { schedules: [schedule('x'), schedule('y')] });
    const raced = await Promise.allSettled([
      cronce.put('x', schedule('x', 'y')),
      cronce.put('y', schedule('y', 'x')),
    ]);
    expect(raced.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
    for (const name of 'cba') await cronce.call('DELETE', `/v1/schedules/${name}`);
  });
});

test.concurrent('overlap: wait starts each when the last has ended', async ({ scope }) => {
  const [{ cronce }, receiver] = [await startGroup(scope), await startReceiver(scope)];
  await cronce.put('job', { ...NEVER, overlap: 'wait', action: http(`${receiver.url}/hang`) });
  await cronce.run('job');
  await eventually(() => receiver.arrivals.length);
  await cronce.run('job');
  await cronce.put('other', { ...NEVER, action: http(receiver.url) });
  await cronce.run('job');
  for (const count of [1, 2]) {
    expect((await waiting(cronce, 3 - count))[0].for).toEqual([{ type: 'overlap', name: 'job' }]);
    await eventually(() => receiver.arrivals.length >= count);
    expect(receiver.arrivals).toHaveLength(count);
    receiver.release();
  }
  await eventually(() => receiver.arrivals.length === 3);

  await cronce.put('job', { at: soon(), overlap: 'wait', action: http(receiver.url) });
  await waiting(cronce);
  receiver.release();
  await cronce.recorded('job', 'succeeded', 4);
});
