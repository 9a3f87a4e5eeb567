import { describe, expect } from 'vitest';
import { everySecond, http, instantsIn, NEVER, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually, untilPast } from '../support/wait.ts';

const shared = fileScope();
const redis = await startRedis(shared);
const receiver = await startReceiver(shared);
const cronce = await startCronce(shared, { redis });
const ok = http(`${receiver.url}/ok`);
const dueTimes = (name) =>
  receiver.of(name).map(({ headers }) => Date.parse(headers['cronce-scheduled-for']));
const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();

describe.concurrent('firing', () => {
  test('a failing action is requested once for each occurrence, and the next one fires', async () => {
    await cronce.put('failing', { cron: '* * * * * *', action: http(`${receiver.url}/status/503`) });
    const records = await cronce.recorded('failing', 'failed', 4);
    for (const { id, failure } of records) {
      expect(receiver.arrivals.filter(({ key }) => key === id)).toHaveLength(1);
      expect(failure).toMatchObject({ class: 'transient', code: 'unavailable', effect: 'possible' });
      expect(cronce.logs().filter((line) => line.id === id)).toEqual([
        expect.objectContaining({ outcome: 'failed', ...failure }),
      ]);
    }
  });

  test('nothing starts before its instant', async () => {
    await cronce.put('punctual', { every: '1s', action: ok });
    await cronce.recorded('punctual', 'succeeded', 4);
    for (const { at, headers } of receiver.of('punctual')) {
      expect(at).toBeGreaterThanOrEqual(Date.parse(headers['cronce-scheduled-for']));
    }
  });

  test('jitter puts the start off, and scheduledFor stays nominal', async () => {
    await cronce.put('jittered', { every: '2s', jitter: '2s', action: ok });
    const upcoming = (await cronce.all('/v1/upcoming')).find(({ schedule }) => schedule === 'jittered');
    const jitter = Date.parse(upcoming.startsAt) - Date.parse(upcoming.scheduledFor);
    const [{ scheduledFor, startedAt }] = await cronce.recorded('jittered', 'succeeded');
    expect(jitter).toBeGreaterThan(100);
    expect(Date.parse(scheduledFor) % 2000).toBe(0);
    expect(Date.parse(startedAt) - Date.parse(scheduledFor)).toBeGreaterThanOrEqual(jitter);
  });

  test('bounds are inclusive, and then the schedule ends', async () => {
    const start = Math.ceil(Date.now() / 1000) * 1000 + 1000;
    const [startAt, endAt] = [start, start + 2000].map((at) => new Date(at).toISOString());
    await cronce.put('bounded', { cron: '* * * * * *', startAt, endAt, action: ok });
    await eventually(async () => (await cronce.get('/v1/schedules/bounded')).nextAt === null);
    expect(instantsIn(await cronce.history('bounded'))).toEqual([start, start + 1000, start + 2000]);
  });

  test('an "at" fires once, and registering or re-creating it fires nothing more', async () => {
    const definition = { at: inSeconds(1), action: ok };
    await cronce.put('one-off', definition);
    await cronce.recorded('one-off', 'succeeded');
    await cronce.put('one-off', definition);
    await cronce.call('DELETE', '/v1/schedules/one-off');
    expect(await cronce.put('one-off', definition)).toMatchObject({ nextAt: null, revision: 3 });
    expect(await cronce.history('one-off')).toMatchObject([{ outcome: 'succeeded' }]);
    expect(receiver.of('one-off')).toHaveLength(1);
  });

  test('an "at" whose window has closed does not fire, and says so', async () => {
    const at = Date.now();
    await untilPast(at + 1000);
    const { lastOccurrence } = await cronce.put('bygone', {
      at: new Date(at).toISOString(),
      startWithin: '1s',
      action: ok,
    });
    expect(lastOccurrence).toMatchObject({
      outcome: 'missed',
      failure: { reason: expect.stringContaining('already past') },
    });
  });

  test('schedules a month and years away wait quietly', async () => {
    await cronce.put('next-month', { at: inSeconds(31 * 86_400), action: ok });
    await cronce.put('leap-day', { cron: '0 0 29 2 *', startAt: inSeconds(3 * 365 * 86_400), action: ok });
    await cronce.put('meanwhile', { every: '1s', action: ok });
    await cronce.recorded('meanwhile', 'succeeded', 2);
    expect([...(await cronce.history('next-month')), ...(await cronce.history('leap-day'))]).toEqual([]);
    expect(cronce.lines.filter((line) => !line.includes('"audit"')).join()).not.toMatch(
      /Warning|next-month|leap-day/,
    );
  });

  test('edits fire nothing extra and drop nothing', async () => {
    await cronce.put('edited', { every: '1s', action: ok });
    for (let edit = 0; dueTimes('edited').length < 4; edit++) {
      const timing = edit % 4 < 2 ? { every: '1s' } : { cron: '* * * * * *' };
      await cronce.put('edited', { ...timing, description: `edit ${edit}`, action: ok });
      await untilPast(Date.now() + 37);
    }
    await cronce.call('DELETE', '/v1/schedules/edited');
    const instants = instantsIn(await cronce.history('edited'));
    expect(instants).toEqual(everySecond(instants));
    expect(new Set(dueTimes('edited')).size).toBe(dueTimes('edited').length);
  });

  test('an edit to a later time cancels the old one, though it was already planned', async () => {
    const first = inSeconds(2);
    await cronce.put('moved', { at: first, action: ok });
    await eventually(() => redis.admin.zscore(`{${cronce.prefix}}:planned:default`, 'moved'));
    await cronce.put('moved', { at: inSeconds(3), action: http(`${receiver.url}/new`) });
    await cronce.recorded('moved', 'succeeded');
    expect(receiver.of('moved').map(({ url }) => url)).toEqual(['/new']);
  });

  test('while one runs, overlap "skip" skips and "allow" does not', async ({ scope }) => {
    const slow = await startReceiver(scope);
    await cronce.put('exclusive', { every: '1s', action: http(`${slow.url}/hang`) });
    await cronce.put('overlapping', { every: '1s', overlap: 'allow', action: http(`${slow.url}/hang`) });
    await eventually(async () => (await cronce.history('exclusive', { outcome: 'skipped' }))[0].count >= 2);
    expect(await cronce.history('exclusive')).toMatchObject([
      { outcome: 'running' },
      { outcome: 'skipped', failure: { class: 'transient', code: 'overlap', effect: 'none' } },
    ]);
    expect(slow.of('exclusive')).toHaveLength(1);
    await eventually(() => slow.of('overlapping').length >= 3);
    slow.release();
    await eventually(() => slow.of('exclusive').length === 2);
  });

  test('a pause is recorded as one stretch, survives an edit, and resuming fires nothing past', async () => {
    await cronce.put('pausing', { every: '1s', action: ok });
    await cronce.recorded('pausing', 'succeeded');
    const paused = await cronce.post('/v1/schedules/pausing/pause', { note: 'incident' });
    expect(paused).toMatchObject({ nextAt: null, paused: { by: 'admin', note: 'incident' } });
    expect((await cronce.put('pausing', { every: '1s', description: 'edited', action: ok })).paused).toEqual(
      paused.paused,
    );
    await eventually(async () => (await cronce.history('pausing', { outcome: 'skipped' })).at(-1).count >= 3);
    const resumedAt = Date.now();
    await cronce.post('/v1/schedules/pausing/resume');
    await eventually(() => dueTimes('pausing').at(-1) >= resumedAt);

    const records = await cronce.history('pausing');
    expect(instantsIn(records)).toEqual(everySecond(instantsIn(records)));
    expect(records.findLast(({ outcome }) => outcome === 'skipped').failure).toMatchObject({
      code: 'paused',
      reason: 'paused by admin: incident',
    });
    expect(
      dueTimes('pausing').filter((at) => at > Date.parse(paused.paused.since) && at < resumedAt),
    ).toEqual([]);
    const changes = await cronce.all('/v1/schedules/pausing/changes', { limit: 3 });
    expect(changes.map(({ type, revision, by }) => `${type} ${revision} ${by}`)).toEqual([
      'resumed 2 admin',
      'edited 2 admin',
      'paused 1 admin',
      'created 1 admin',
    ]);
  });

  test('a pause with "until" ends by itself', async () => {
    await cronce.put('napping', { every: '1s', action: ok });
    const { paused, nextAt } = await cronce.post('/v1/schedules/napping/pause', { until: '2s' });
    expect(Date.parse(nextAt)).toBe(Math.ceil(Date.parse(paused.until) / 1000) * 1000);
    await eventually(() => dueTimes('napping').includes(Date.parse(nextAt)));
    expect((await cronce.get('/v1/schedules/napping')).paused).toBeNull();
  });

  test('a pool that nobody serves is named in the status, and its occurrences are missed for that reason', async () => {
    await cronce.put('orphan', { every: '1s', pool: 'gpu', action: ok });
    const [{ failure }] = await cronce.recorded('orphan', 'missed');
    expect(failure).toMatchObject({
      code: 'too_late',
      effect: 'none',
      reason: expect.stringContaining('no instance was serving the pool "gpu"'),
    });
    expect((await cronce.get('/v1/status')).unservedPools).toContain('gpu');
    expect(receiver.of('orphan')).toEqual([]);
  });

  test('an occurrence that is overdue when its schedule is retimed or deleted is cancelled', async () => {
    const at = inSeconds(1);
    for (const name of ['retimed', 'removed']) await cronce.put(name, { at, pool: 'nobody', action: ok });
    await untilPast(Date.parse(at));
    await cronce.put('retimed', { ...NEVER, action: ok });
    await cronce.call('DELETE', '/v1/schedules/removed');
    for (const name of ['retimed', 'removed']) {
      expect(await cronce.history(name)).toMatchObject([
        { scheduledFor: at, outcome: 'cancelled', failure: { code: 'changed', effect: 'none' } },
      ]);
    }
  });

  test('with no room an occurrence stays unclaimed, and is missed for that reason', async ({ scope }) => {
    const narrow = await startCronce(scope, { redis, args: ['--concurrency', '1'] });
    await narrow.put('hog', { ...NEVER, action: http(`${receiver.url}/hang`) });
    await narrow.run('hog');
    await narrow.recorded('hog', 'running');
    await narrow.put('crowded', { every: '1s', action: ok });
    const [{ failure }] = await narrow.recorded('crowded', 'missed');
    expect(failure.reason).toContain('no room');
    expect(receiver.of('crowded')).toEqual([]);
  });

  test('two instances share the work, and no occurrence starts on both', async ({ scope }) => {
    const first = await startCronce(scope, { redis });
    await startCronce(scope, { redis, prefix: first.prefix });
    const own = await startReceiver(scope);
    const schedules = Array.from({ length: 600 }, (_, index) => ({
      name: `s${index}`,
      every: '2s',
      action: http(own.url),
    }));
    await first.post('/v1/apply', { schedules });
    await eventually(
      async () =>
        new Set(
          (await first.all('/v1/occurrences', { outcome: 'succeeded' })).map(({ instance }) => instance),
        ).size === 2,
    );
    expect(new Set(own.arrivals.map(({ key }) => key)).size).toBe(own.arrivals.length);
  });
});
