import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { editAcrossPeriods } from '../faults/harness/periods.ts';
import { STORES, timeOf } from '../faults/harness/stores.ts';
import { command, http, NEVER, runCli, startCronce, TOKEN } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { waiting } from '../waiting/support.ts';

/** An instance whose Redis can be taken to any time. */
async function open(scope, start) {
  const [store, receiver] = [await STORES['Redis with a stepping clock'](scope), await startReceiver(scope)];
  const goTo = async (time) =>
    store.stepClock(Math.ceil((Date.parse(time) - (await timeOf(store.nodes[0]))) / 1000));
  await goTo(start);
  const cronce = await startCronce(scope, { redis: store.url });
  const action = http(`${receiver.url}/{{scheduledDate}}`);
  return {
    cronce,
    goTo,
    dates: () => receiver.arrivals.map(({ url }) => url.slice(1)),
    put: (cron, timezone, more = {}) => cronce.put('bill', { cron, timezone, action, ...more }),
    runFor: async (date) => (await cronce.request('POST', '/v1/schedules/bill/run', { for: date })).body,
    file(fields) {
      const path = join(scope.folder(), 'schedules.json');
      writeFileSync(
        path,
        JSON.stringify({ source: 'api', schedules: [{ name: 'bill', action, ...fields }] }),
      );
      return path;
    },
    cli: (...args) => runCli(args, { env: { CRONCE_URL: cronce.url, CRONCE_TOKEN: TOKEN } }),
  };
}

describe.concurrent('an edit', { timeout: 120_000 }, () => {
  test('does not bill February twice, however often it is made, and a dry run says so first', async ({
    scope,
  }) => {
    const { cronce, goTo, put, dates, runFor, file, cli } = await open(scope, '2040-02-01T07:59:00Z');
    await put('0 9 1 * *', 'Europe/Paris');
    await goTo('2040-02-01T08:00:00Z');
    await cronce.recorded('bill', 'succeeded');

    const { stdout } = await cli(
      'apply',
      file({ cron: '0 9 1 * *', timezone: 'Europe/London' }),
      '--dry-run',
    );
    expect(stdout).toMatch(/was Thu 2040-03-01 08:00 Europe\/London, and is now Thu 2040-03-01 09:00/);
    expect(stdout).toContain('Wed 2040-02-01 09:00 Europe/London will be skipped');
    expect((await cronce.get('/v1/schedules/bill')).revision).toBe(1);

    await put('0 9 1 * *', 'Pacific/Honolulu');
    await cronce.call('DELETE', '/v1/schedules/bill');
    await put('0 0 1 1 *', 'UTC', { enabled: false });
    expect(await put('0 9 15 * *', 'Europe/London')).toMatchObject({
      nextAt: '2040-03-15T09:00:00.000Z',
      timing: { after: '2040-03-15T09:00:00.000Z', skipped: ['2040-02-15T09:00:00.000Z'], missed: [] },
    });
    await goTo('2040-02-15T09:00:00Z');
    expect(await cronce.recorded('bill', 'skipped')).toMatchObject([{ failure: { code: 'already_ran' } }]);
    expect((await runFor('2040-02-15')).detail).toMatch(
      /this period's occurrence, on 2040-02-01, had started.*force/,
    );
    await goTo('2040-03-15T09:00:00Z');
    await cronce.recorded('bill', 'succeeded', 2);
    expect(dates()).toEqual(['2040-02-01', '2040-03-15']);
  });

  test('that moves a period into the past records it as missed, and it can be run by hand', async ({
    scope,
  }) => {
    const { cronce, put, dates, runFor } = await open(scope, '2040-02-01T12:00:00Z');
    await put('0 9 1 * *', 'America/New_York');
    expect(await put('0 9 1 * *', 'Asia/Tokyo')).toMatchObject({
      health: 'unhealthy',
      lastOccurrence: { outcome: 'missed', failure: { code: 'changed', effect: 'none' } },
      timing: {
        before: '2040-02-01T14:00:00.000Z',
        after: '2040-03-01T00:00:00.000Z',
        missed: ['2040-02-01T00:00:00.000Z'],
      },
    });
    await cronce.finished((await runFor('2040-02-01')).id);
    expect((await put('0 18 1 * *', 'America/New_York')).timing.skipped).toEqual([
      '2040-02-01T23:00:00.000Z',
    ]);
    expect(dates()).toEqual(['2040-02-01']);
  });

  test('lets a period that had no effect fire again, and then its first attempt needs force', async ({
    scope,
  }) => {
    const { cronce, goTo, put, dates, runFor } = await open(scope, '2040-02-01T08:00:00Z');
    await put('0 9 * * *', 'UTC');
    await goTo('2040-02-01T10:00:00Z');
    const [{ id }] = await cronce.recorded('bill', 'missed');
    expect((await put('0 11 * * *', 'UTC')).timing).toMatchObject({ skipped: [], missed: [] });
    expect((await runFor(id)).detail).toContain('will fire for the same day');
    await goTo('2040-02-01T11:00:00Z');
    await cronce.recorded('bill', 'succeeded');
    expect((await runFor(id)).detail).toContain('was for the same day');
    expect(dates()).toEqual(['2040-02-01']);
  });

  test('does not make a period that has run safe to run again, however many edits follow', async ({
    scope,
  }) => {
    const { cronce, goTo, put, dates, runFor } = await open(scope, '2040-02-10T08:50:00Z');
    for (const day of [20, 1, 10]) await put(`0 9 ${day} * *`, 'UTC');
    await goTo('2040-02-10T09:00:00Z');
    await cronce.recorded('bill', 'succeeded');
    for (const cron of ['0 9 10 * *', '0 8 * * *', '30 * * * *']) {
      await put(cron, 'UTC', { endAt: '2099-01-01' });
      expect((await runFor('bill@20400201T090000Z')).detail).toContain('was for the same month');
    }
    expect(dates()).toEqual(['2040-02-10']);
  });

  const WEEKENDS = { weekend: ['SAT', 'SUN'] };
  const TWICE = { cron: '0 9,17 * * THU', calendar: 'desk' };
  const DAILY = { cron: '0 9 * * *' };
  test.for([
    ['a later time', DAILY, { cron: '30 9 * * *' }, '02T09:30'],
    ['an earlier time', DAILY, { cron: '0 8 * * *' }, '02T08:00'],
    ["a one-off's time", { at: '2040-02-02 09:00' }, { at: '2040-02-02 09:30' }, '02T09:30'],
    [
      'a business day',
      { ...DAILY, calendar: 'desk', businessDay: [2, 10] },
      { closed: ['2040-02-02'] },
      '03T09:00',
    ],
    ['a roll backwards', { ...TWICE, roll: 'preceding' }, { closed: ['2040-02-02'] }, '01T09:00'],
    ['a roll forwards', { ...TWICE, roll: 'following' }, { closed: ['2040-02-02'] }, '03T09:00'],
  ])('moves what waits by %s, and its work is owed once', async ([, timing, edit, movedTo], { scope }) => {
    const { cronce, goTo, put, runFor } = await open(scope, '2040-02-02T08:58:00Z');
    await cronce.call('PUT', '/v1/calendars/desk', WEEKENDS);
    await cronce.put('gate', { ...NEVER, action: command('true') });
    const define = (fields) => put(undefined, 'UTC', { after: 'gate', ...fields });
    await define(timing);
    await goTo('2040-02-02T09:00:00Z');
    await waiting(cronce);

    await (edit.closed ? cronce.call('PUT', '/v1/calendars/desk', { ...WEEKENDS, ...edit }) : define(edit));
    const [cancelled] = await cronce.recorded('bill', 'cancelled');
    const replacement = `bill@204002${movedTo.replace(':', '')}00Z`;
    expect(cancelled).toMatchObject({ unresolved: 0, result: { movedTo: replacement } });
    expect((await runFor(cancelled.id)).detail).toMatch(/an edit moved this.*force/);
    const { runs } = await cronce.post('/v1/catch-up', { dryRun: true });
    expect(runs.map((run) => run.for).slice(0, 1)).toEqual(replacement < cancelled.id ? [replacement] : []);
  });

  test('takes along what waits for the occurrence that it moves', async ({ scope }) => {
    const { cronce, goTo, put, dates } = await open(scope, '2040-02-02T08:58:00Z');
    await cronce.put('gate', { ...NEVER, action: command('true') });
    await put('0 9 * * *', 'UTC', { after: 'gate' });
    await cronce.put('report', { cron: '0 9 * * *', after: 'bill', action: command('true') });
    await goTo('2040-02-02T09:00:00Z');
    await waiting(cronce, 2);
    for (const cron of ['20 9 * * *', '30 9 * * *']) await put(cron, 'UTC');
    await goTo('2040-02-02T09:30:00Z');
    const [report] = await cronce.recorded('report', 'succeeded');
    expect(report.startedAt > '2040-02-02T09:30').toBe(true);
    expect(dates()).toEqual(['2040-02-02']);
  });

  test.for([
    ['is undone', ['09:30', '09:00'], '09:00'],
    ['goes back a minute', ['08:59'], '08:59'],
  ])('of a waiting one-off that %s leaves its work owed once', async ([, times, owed], { scope }) => {
    const { cronce, goTo, put } = await open(scope, '2040-02-02T08:58:00Z');
    await cronce.put('gate', { ...NEVER, action: command('true') });
    const moveTo = (time) => put(undefined, 'UTC', { at: `2040-02-02 ${time}`, after: 'gate' });
    await moveTo('09:00');
    await goTo('2040-02-02T09:00:00Z');
    await waiting(cronce);
    for (const time of times) await moveTo(time);
    expect(await cronce.post('/v1/catch-up', { dryRun: true })).toMatchObject({
      runs: [{ scheduledFor: `2040-02-02T${owed}:00.000Z` }],
      left: [],
    });
  });

  test('does not run a period that somebody has acknowledged', async ({ scope }) => {
    const { cronce, goTo, put } = await open(scope, '2040-02-01T08:00:00Z');
    await put('0 9 * * *', 'UTC');
    await goTo('2040-02-01T10:00:00Z');
    const [{ id }] = await cronce.recorded('bill', 'missed');
    await cronce.post(`/v1/occurrences/${id}/ack`, { note: 'sent by hand' });
    expect((await put('0 11 * * *', 'UTC')).timing.skipped).toEqual(['2040-02-01T11:00:00.000Z']);
  });

  test('that gives a missed one-off a new time keeps a catch-up from running it too', async ({ scope }) => {
    const { cronce, goTo, put } = await open(scope, '2040-02-01T08:00:00Z');
    await put(undefined, 'UTC', { at: '2040-02-01 09:00' });
    await goTo('2040-02-01T10:00:00Z');
    await cronce.recorded('bill', 'missed');
    await put(undefined, 'UTC', { at: '2040-02-01 11:00' });
    expect(await cronce.post('/v1/catch-up', { dryRun: true })).toMatchObject({
      runs: [],
      left: [{ reason: 'this one-off has since been moved to 2040-02-01T11:00:00.000Z' }],
    });
    await goTo('2040-02-01T11:00:00Z');
    await cronce.recorded('bill', 'succeeded');
    await put(undefined, 'UTC', { at: '2040-02-01 09:00' });
    expect((await cronce.post('/v1/catch-up', { dryRun: true })).runs).toEqual([]);
  });

  test('leaves a date meaning the occurrence that was recorded on it', async ({ scope }) => {
    const { cronce, goTo, put, dates, runFor } = await open(scope, '2040-02-01T08:00:00Z');
    await put('0 9 * * *', 'UTC');
    await goTo('2040-02-01T12:00:00Z');
    const [{ id }] = await cronce.recorded('bill', 'missed');
    for (const cron of ['0 10 * * *', '0 11 * * *']) await put(cron, 'UTC');
    const run = await runFor('2040-02-01');
    expect(run.for).toBe(id);
    await cronce.finished(run.id);
    await put('0 9 20 * *', 'UTC');
    expect((await runFor('2040-02-01')).detail).toContain(`${run.id} succeeded`);
    expect(dates()).toEqual(['2040-02-01']);
  });

  test('keeps an occurrence that waits out its jitter, if the new timing still calls for it', async ({
    scope,
  }) => {
    const { cronce, goTo, put, dates } = await open(scope, '2040-02-01T08:59:00Z');
    await put('0 9 * * *', 'UTC', { jitter: '10h' });
    const [{ startsAt }] = await cronce.all('/v1/upcoming');
    await goTo('2040-02-01T09:00:01Z');
    expect((await put('0 9 * * *', 'UTC', { jitter: '10h', endAt: '2099-01-01' })).nextAt).toBe(
      '2040-02-01T09:00:00.000Z',
    );
    await goTo(startsAt);
    await cronce.recorded('bill', 'succeeded');
    expect(dates()).toEqual(['2040-02-01']);
  });

  test('of many rare schedules, at random, repeats no period and drops none', async ({ scope }) => {
    const { violations, ...counts } = await editAcrossPeriods(scope, { seed: 1, count: 90 });
    expect(violations).toEqual([]);
    expect(Math.min(...Object.values(counts))).toBeGreaterThan(10);
  });
});

describe.concurrent('after a rewind', { timeout: 120_000 }, () => {
  /** Takes the clock from 10 January to 19 February for as long as `meanwhile` takes, and rewinds. */
  async function leap(scope, cron, meanwhile) {
    const opened = await open(scope, '2040-01-10T12:00:00Z');
    const { cronce, goTo, put } = opened;
    await put(cron, 'UTC');
    await goTo('2040-02-19T12:00:00Z');
    await cronce.recorded('bill', 'missed');
    await meanwhile(opened);
    await goTo('2040-01-10T12:01:00Z');
    await eventually(async () => (await cronce.post('/v1/rewind', {})).aheadUntil);
    return opened;
  }

  test.for([
    ['0 9 1 * *', '2040-03-01'],
    ['0 9 * * 3', '2040-02-08'],
  ])(
    'an instant of %s that was run by hand does not fire, and keeps its record',
    async ([cron, next], { scope }) => {
      const { cronce, goTo, dates } = await leap(scope, cron, async (ahead) =>
        ahead.cronce.finished((await ahead.runFor('2040-02-01')).id),
      );
      const kept = { id: 'bill@20400201T090000Z', outcome: 'missed', count: 1 };
      expect(await cronce.history('bill', { trigger: 'schedule' })).toMatchObject([kept]);
      await goTo('2040-02-01T09:00:00Z');
      await eventually(async () => (await cronce.get('/v1/schedules/bill')).nextAt.startsWith(next));
      expect(await cronce.get(`/v1/occurrences/${kept.id}`)).toMatchObject(kept);
      expect(dates()).toEqual(['2040-02-01']);
    },
  );

  test('a new timing fires between the instants of the old one', async ({ scope }) => {
    const { cronce, goTo, put, dates } = await leap(scope, '0 9 1 * *', () => {});
    expect((await put('0 9 * * *', 'UTC')).nextAt).toBe('2040-01-11T09:00:00.000Z');
    await goTo('2040-01-11T09:00:00Z');
    await cronce.recorded('bill', 'succeeded');
    expect(dates()).toEqual(['2040-01-11']);
  });

  test('a timing that was given under the wrong clock passes over only what it ran', async ({ scope }) => {
    const { cronce, goTo, put, dates } = await leap(scope, '0 9 1 * *', async (ahead) => {
      await ahead.put('0 13 * * *', 'UTC');
      await ahead.goTo('2040-02-19T13:00:00Z');
      await ahead.cronce.recorded('bill', 'succeeded');
      await ahead.put('0 15 * * *', 'UTC');
    });
    expect((await cronce.get('/v1/schedules/bill')).nextAt).toBe('2040-01-10T15:00:00.000Z');
    expect((await put('0 * * * *', 'UTC', { startAt: '2040-02-19T13:00:00Z' })).nextAt).toBe(
      '2040-02-19T14:00:00.000Z',
    );
    await goTo('2040-02-19T14:00:00Z');
    await cronce.recorded('bill', 'succeeded', 2);
    expect(dates()).toHaveLength(2);
  });
});

describe.concurrent('what cronce has no record of', () => {
  test('a one-off from before the store is lost, and any run for that time needs force', async ({
    scope,
  }) => {
    const cronce = await startCronce(scope);
    const action = http((await startReceiver(scope)).url);
    const { lastOccurrence } = await cronce.put('once', {
      at: new Date(Date.now() - 60_000).toISOString(),
      action,
    });
    expect(lastOccurrence).toMatchObject({
      outcome: 'lost',
      failure: { code: 'no_record', effect: 'possible' },
    });
    await cronce.put('renamed', { cron: '0 0 * * *', action });
    for (const [name, reference] of [
      ['once', lastOccurrence.id],
      ['renamed', new Date().toISOString().slice(0, 10)],
    ])
      expect((await cronce.request('POST', `/v1/schedules/${name}/run`, { for: reference })).status).toBe(
        409,
      );
  });

  test('a one-off that has only just passed fires, once', async ({ scope }) => {
    const [cronce, receiver] = [await startCronce(scope), await startReceiver(scope)];
    const schedule = { at: new Date().toISOString(), action: http(receiver.url) };
    await cronce.put('now', schedule);
    await cronce.recorded('now', 'succeeded');
    await cronce.call('DELETE', '/v1/schedules/now');
    expect(await cronce.put('now', schedule)).toMatchObject({
      nextAt: null,
      lastOccurrence: { outcome: 'succeeded' },
    });
    expect(receiver.arrivals).toHaveLength(1);
  });
});

test('pauses add up: a timed one does not end one that has no end', async ({ scope }) => {
  const [cronce, receiver] = [await startCronce(scope), await startReceiver(scope)];
  await cronce.put('bill', { every: '1s', action: http(receiver.url) });
  await cronce.post('/v1/schedules/bill/pause', { note: 'incident' });
  expect(
    (await cronce.post('/v1/schedules/bill/pause', { until: '1s', note: 'freeze' })).paused,
  ).toMatchObject({ note: 'incident' });
  await eventually(async () => (await cronce.history('bill', { outcome: 'skipped' })).at(-1).count >= 3);
  expect((await cronce.post('/v1/schedules/bill/resume')).paused).toBeNull();
  await eventually(async () => (await cronce.history('bill')).at(-1).outcome === 'succeeded');
});

test("a file's name alone prunes nothing on a shared store", async ({ scope }) => {
  const redis = await startRedis(scope);
  const fileOf = (name) => {
    const path = join(scope.folder(), 'schedules.yaml');
    writeFileSync(
      path,
      JSON.stringify({ schedules: [{ name, ...NEVER, action: http('http://127.0.0.1') }] }),
    );
    return path;
  };
  const first = await startCronce(scope, { redis, args: [fileOf('team-a')] });
  const second = await startCronce(scope, { redis, prefix: first.prefix, args: [fileOf('team-b')] });
  expect(second.lines.join()).toContain('kept the schedule team-a');
  const pruning = await runCli(['apply', fileOf('team-c'), '--prune'], {
    env: { CRONCE_URL: first.url, CRONCE_TOKEN: TOKEN },
  });
  expect(pruning).toMatchObject({ code: 2, stderr: expect.stringContaining('--source schedules.yaml') });
  expect((await first.all('/v1/schedules')).map(({ name }) => name)).toEqual(['team-a', 'team-b']);
});

test('a rewind stops a catch-up that was made while the clock was ahead', async ({ scope }) => {
  const { cronce, goTo, put, dates } = await open(scope, '2040-02-01T08:00:00Z');
  await cronce.put('gate', { ...NEVER, action: command('true') });
  await put('0 9 * * *', 'UTC', { after: 'gate' });
  await goTo('2040-02-01T12:00:00Z');
  await cronce.recorded('bill', 'missed');
  const { id } = await cronce.post('/v1/catch-up');
  await waiting(cronce);
  await goTo('2040-02-01T08:10:00Z');
  await eventually(async () => (await cronce.post('/v1/rewind')).aheadUntil);
  expect(await cronce.get(`/v1/catch-ups/${id}`)).toMatchObject({
    dropped: 1,
    finishedAt: expect.any(String),
  });
  expect(dates()).toEqual([]);
}, 120_000);

test('a rewind cancels a manual run that has waited since the clock was ahead', async ({ scope }) => {
  const { cronce, goTo, put, dates } = await open(scope, '2040-02-01T12:00:00Z');
  await cronce.put('gate', { ...NEVER, action: command('true') });
  await put('0 9 1 1 *', 'UTC', { after: 'gate' });
  const { id } = await cronce.run('bill');
  await waiting(cronce);
  await goTo('2040-02-01T08:10:00Z');
  await eventually(async () => (await cronce.post('/v1/rewind')).aheadUntil);
  expect(await cronce.finished(id)).toMatchObject({ outcome: 'cancelled', failure: { effect: 'none' } });
  expect(dates()).toEqual([]);
}, 120_000);
