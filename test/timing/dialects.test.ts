import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { check, examine } from '../../src/model/check.ts';
import { timingSchema } from '../../src/scheduler/timing-fields.ts';
import { nextInstants, timingOf } from '../../src/timing/timing.ts';

const FRIDAY_NOON = Date.parse('2027-01-01T12:00:00Z');

const refusalOf = (cron) =>
  examine(timingSchema, { cron })
    .problems.map(({ message }) => message)
    .join();
const adviceFor = (cron) =>
  [...refusalOf(cron).matchAll(/write (\{.*?\})/g)].map(([, fields]) => parse(fields));

function timesOf({ jitter: _jitter, ...fields }, count) {
  return nextInstants(timingOf(check(timingSchema, fields)), FRIDAY_NOON, count)
    .map((at) => new Date(at).toISOString().slice(5, 16))
    .join(' ');
}

// The times are those that each source's own manual gives the expression.
test.each([
  ['AWS', '0 9 ? * 2-6 *', '01-04T09:00 01-05T09:00 01-06T09:00 01-07T09:00 01-08T09:00 01-11T09:00'],
  ['AWS', 'cron(0 12 * * ? *)', '01-02T12:00 01-03T12:00'],
  ['AWS', 'cron(15 10 ? * 6L 2027-2028)', '01-29T10:15 02-26T10:15'],
  ['AWS', 'cron(0 8 ? * 2#1 *)', '01-04T08:00 02-01T08:00'],
  ['AWS', 'rate(5 minutes)', '01-01T12:05 01-01T12:10'],
  ['AWS', 'at(2027-03-01T09:00:00)', '03-01T09:00'],
  ['Quartz', '0 0 10 1/1 * ? *', '01-02T10:00 01-03T10:00'],
  ['Quartz', '0 15 10 ? * 1,7 *', '01-02T10:15 01-03T10:15 01-09T10:15'],
  ['Quartz', '0 0 9 ? * 2/2 *', '01-04T09:00 01-06T09:00 01-08T09:00 01-11T09:00'],
  ['Quartz', '0 0 9 ? * L', '01-02T09:00 01-09T09:00'],
  ['Jenkins', 'H 2 * * *', '01-02T02:00 01-03T02:00'],
  ['Jenkins', 'H(10-29)/10 13 * * 1-5', '01-01T13:10 01-01T13:20 01-04T13:10'],
  ['Jenkins', 'H 9 1-7 * 1', '01-04T09:00 02-01T09:00'],
  ["Go's cron", '@every 5m', '01-01T12:05 01-01T12:10'],
  ["Go's cron", 'CRON_TZ=Etc/UTC */20 * * * *', '01-01T12:20 01-01T12:40'],
  ["Go's cron", 'TZ=Asia/Tokyo 0 9 */10 * 1', '01-04T00:00 01-11T00:00 01-18T00:00 01-21T00:00'],
  ['Sidekiq', '0 22 * * 1-5 America/Chicago', '01-02T04:00 01-05T04:00'],
  ['Sidekiq', '0 9 -2 * *', '01-30T09:00 02-27T09:00'],
  ['Sidekiq', '0 9 * * fri#last', '01-29T09:00'],
])('the advice for %s\'s "%s" gives its times', (dialect, cron, times) => {
  const [advice] = adviceFor(cron);
  expect(refusalOf(cron)).toContain(`written for ${dialect}`);
  expect(timesOf(advice, times.split(' ').length)).toBe(times);
  expect(advice.cron?.split(' ').at(-1) ?? '').not.toMatch(/(?<!#)\d/);
});

test('a weekday that Quartz and Spring number differently gets both readings', () => {
  expect(adviceFor('0 0 9 ? * 2').map((advice) => timesOf(advice, 1))).toEqual([
    '01-04T09:00',
    '01-05T09:00',
  ]);
});

test("Jenkins's H becomes a jitter over the same minutes", () => {
  expect(['H 2 * * *', 'H H(0-2) * * *', 'H/15 * * * *'].map((cron) => adviceFor(cron)[0].jitter)).toEqual([
    '1h',
    '3h',
    '15m',
  ]);
});

test('"1, 3", "5 minutes" and "9:00 PM" have one meaning each', () => {
  expect(timesOf({ cron: '0 9 * * 1, 3' }, 2)).toBe('01-04T09:00 01-06T09:00');
  expect([timesOf({ every: '5 minutes' }, 1), timesOf({ at: '2027-03-01 9:00 PM' }, 1)]).toEqual([
    '01-01T12:05',
    '03-01T21:00',
  ]);
});
