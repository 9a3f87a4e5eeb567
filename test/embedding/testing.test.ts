import { once } from 'node:events';
import { expect } from 'vitest';
import { ActionError } from '../../src/index.ts';
import { callHandler, listOccurrences } from '../../src/testing.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { handler, openScheduler } from './support.ts';

const action = handler('bill', { since: new Date(0) });
const YEAR = { since: '2027-01-01', until: '2027-12-31' };
const dates = (schedule, options = YEAR) =>
  listOccurrences({ name: 'a', action, ...schedule }, options).map(({ scheduledDate }) =>
    scheduledDate.slice(5),
  );

test("it lists a year's occurrences, with both ends, in the schedule's zone", () => {
  const monthly = { every: '1mo', startAt: '2027-01-31 23:30', timezone: 'America/New_York' };
  expect(dates(monthly).join(' ')).toBe(
    '01-31 02-28 03-31 04-30 05-31 06-30 07-31 08-31 09-30 10-31 11-30 12-31',
  );
  expect(dates({ cron: '@daily', timezone: 'Asia/Tokyo' })).toHaveLength(365);
  expect(dates({ cron: '* * * * *' })).toHaveLength(525_600);
  expect(dates({ cron: '@daily', enabled: false })).toEqual([]);
});

test('it goes by calendars, and refuses what the scheduler would', () => {
  const payday = { cron: '0 9 25 6,12 *', calendar: 'desk', roll: 'preceding' };
  const desk = { include: 'gb-eng', closed: ['2027-06-25'] };
  expect(dates(payday, { ...YEAR, calendars: { desk } })).toEqual(['06-24', '12-24']);
  expect(() => dates(payday)).toThrow('no calendar named "desk"');
  expect(() => dates(payday, { ...YEAR, calendars: { desk: { ...desk, through: '2027-09-30' } } })).toThrow(
    'would be missed',
  );
  expect(() => dates({ cron: '0 0 30 2 *' })).toThrow('can never fire');
  expect(() => dates({ every: '1s' })).toThrow('more than 600,000');
});

test('a handler is given what the scheduler gives it', async ({ scope }) => {
  const calls = [];
  const handlers = { bill: ({ occurrence, data }) => String(calls.push({ occurrence, data })) };
  const scheduler = await openScheduler(scope, await startRedis(scope), { handlers });
  const schedule = { name: 'acme', at: new Date(), timezone: 'Pacific/Kiritimati', action };
  await Promise.all([once(scheduler.events, 'finished'), scheduler.put(schedule)]);
  const [{ id, scheduledFor }] = listOccurrences(schedule, { since: schedule.at, until: schedule.at });
  expect(await callHandler(schedule, { handlers, scheduledFor })).toEqual({
    outcome: 'succeeded',
    output: '2',
  });
  expect(calls).toEqual([
    calls[1],
    { occurrence: expect.objectContaining({ id }), data: { since: '1970-01-01T00:00:00.000Z' } },
  ]);
});

test('failures, timeouts and steps end as they would, and no other kind of action is run', async () => {
  const handlers = {
    bill: () => Promise.reject(new ActionError('no card', { class: 'permanent', effect: 'none' })),
    hang: ({ signal }) => once(signal, 'abort'),
    fine() {},
  };
  const call = (fields) =>
    callHandler({ name: 'a', cron: '@daily', ...fields }, { handlers, scheduledFor: '2027-02-01' });
  expect((await call({ action })).failure).toMatchObject({
    class: 'permanent',
    effect: 'none',
    reason: 'no card',
  });
  expect((await call({ action: handler('hang'), timeout: '1ms' })).failure).toMatchObject({
    code: 'timeout',
    effect: 'possible',
  });
  const steps = ['fine', 'bill'].map((name) => ({ name, action: handler(name) }));
  expect((await call({ action: { type: 'steps', steps } })).steps.map(({ outcome }) => outcome)).toEqual([
    'succeeded',
    'failed',
  ]);
  await expect(call({ action: { type: 'http', url: 'http://127.0.0.1:1' } })).rejects.toThrow(
    'only handlers',
  );
});
