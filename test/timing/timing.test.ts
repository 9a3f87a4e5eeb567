import { expect, test } from 'vitest';
import { toIso } from '../../src/model/iso.ts';
import { parseInstant } from '../../src/timing/instant.ts';
import { jitterOf } from '../../src/timing/jitter.ts';
import { stretchOf } from '../../src/timing/stretch.ts';
import { nextInstants, timingOf } from '../../src/timing/timing.ts';

const NEW_YEAR = Date.parse('2027-01-01T00:00:00Z');
const timing = (fields) => timingOf({ timezone: 'UTC', enabled: true, ...fields });

test.each([
  [{ every: '1h30m' }, ['01T01:30', '01T03:00', '01T04:30']],
  [{ every: '1h', startAt: '2027-01-02T00:10:00Z' }, ['02T00:10', '02T01:10', '02T02:10']],
  [{ every: '1h', startAt: '2020-01-01T00:10:00Z' }, ['01T00:10', '01T01:10', '01T02:10']],
  [
    { cron: '@daily', startAt: '2027-01-05T00:00:00Z', endAt: '2027-01-06T00:00:00Z' },
    ['05T00:00', '06T00:00'],
  ],
  [{ at: '2027-01-09T09:00:00Z' }, ['09T09:00']],
  [{ at: '2026-01-09T09:00:00Z' }, []],
  [{ every: '1s', enabled: false }, []],
])('%j calls for %j', (fields, expected) => {
  expect(nextInstants(timing(fields), NEW_YEAR, 3).map((at) => toIso(at).slice(8, 16))).toEqual(expected);
});

test.each([
  [9_999_500, 10_000],
  [10_000_500, null],
  [365 * 86_400_000 + 500, null],
])('a per-second stretch of %d ms counts %s', (length, count) => {
  const stretch = stretchOf(timing({ cron: '* * * * * *' }), { at: NEW_YEAR }, NEW_YEAR + length);
  const through = NEW_YEAR + length - 500;
  expect(stretch).toEqual({ from: NEW_YEAR, through, count, next: { at: through + 1000 } });
});

test('jitter is fixed by the name and spread below its limit', () => {
  const amounts = Array.from({ length: 200 }, (_, index) =>
    jitterOf({ name: `job-${index}`, jitter: '10s' }),
  );
  expect(jitterOf({ name: 'job-7', jitter: '10s' })).toBe(amounts[7]);
  expect(new Set(amounts.map((amount) => Math.floor(amount / 1000)))).toEqual(
    new Set([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]),
  );
});

test.each([
  ['2027-07-05T02:30:00Z', '2027-07-05T02:30:00.000Z'],
  ['2027-07-05t02:30:00.5z', '2027-07-05T02:30:00.500Z'],
  ['2027-07-05 02:30:00 -0530', '2027-07-05T08:00:00.000Z'],
  ['2027/7/5 2:30', '2027-07-05T01:30:00.000Z'],
  ['2027-07-05', '2027-07-04T23:00:00.000Z'],
])('%s in London is %s', (text, instant) => {
  expect(toIso(parseInstant(text, 'Europe/London'))).toBe(instant);
});

test.each([
  ['05/07/2027', 'year first'],
  ['2027-02-30', 'not a date and time that exists'],
  ['2027-03-28 01:30', 'is skipped in Europe/London'],
  ['2027-10-31 01:30', 'happens twice in Europe/London'],
  ['9999-01-01', '1970-2199'],
])('the instant %s is refused', (text, cause) => {
  expect(() => parseInstant(text, 'Europe/London')).toThrow(cause);
});
