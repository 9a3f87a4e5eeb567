import { afterEach, describe, expect, test, vi } from 'vitest';
import { toIso } from '../../src/model/iso.ts';
import { describeTiming } from '../../src/timing/describe.ts';
import { nextInstants, timingOf } from '../../src/timing/timing.ts';
import cases from './cron-cases.json' with { type: 'json' };

const timing = (cron, timezone = 'UTC') => timingOf({ cron, timezone, enabled: true });
const times = ({ cron, timezone, after }, count) =>
  nextInstants(timing(cron, timezone), Date.parse(after), count).map(toIso);

afterEach(() => vi.unstubAllEnvs());

describe.each(['UTC', 'America/Los_Angeles', 'Australia/Lord_Howe'])('on a host in %s', (hostZone) => {
  test.each(cases)('$cron in $timezone after $after', (row) => {
    vi.stubEnv('TZ', hostZone);
    expect(times(row, row.times.length)).toEqual(row.times);
  });
});

test.each([
  ['*/20 * * * * *', '2027-01-01T00:00:20'],
  ['0 0 29 2 *', '2028-02-29T00:00:00'],
  ['0 9 2W * *', '2027-01-01T09:00:00'],
  ['0 9 lw * *', '2027-01-29T09:00:00'],
  ['0 9 * * tuesday#2', '2027-01-12T09:00:00'],
  ['0 9 * * SUNL', '2027-01-31T09:00:00'],
  ['0 9 * NOV-feb Tues', '2027-01-05T09:00:00'],
  ['0 0 9 ? * MON', '2027-01-04T09:00:00'],
  ['0 0 9 ? * MON#2', '2027-01-11T09:00:00'],
  ['0 9 5 * ?', '2027-01-05T09:00:00'],
  ['0 9 1-31 * MON', '2027-01-01T09:00:00'],
  ['  @HOURLY ', '2027-01-01T01:00:00'],
])('%s first fires at %s', (cron, first) => {
  expect(times({ cron, after: '2027-01-01T00:00:00Z' }, 1)).toEqual([`${first}.000Z`]);
});

test.each([
  ['0 0 30 2 *', 'can never fire'],
  ['0 0 31 4,6 *', 'can never fire'],
  ['02:30', 'holds ":"'],
  ['0 12 * * ? *', 'written for AWS'],
  ['0 0 12 ? * 2', 'Quartz and Spring'],
  ['* * * *', 'not 4'],
  ['0 0 0 1 1 * 2030', 'written for supercronic'],
  ['', 'not 0'],
  ['60 * * * *', 'in the minute field, "60" must be 0-59'],
  ['0 0 * * mun', 'in the day of week field, "mun" must be 0-7 or a name such as MON'],
  ['*/90 * * * *', 'for a longer interval use "every"'],
  ['*/0 * * * *', 'must be 1-60'],
  ['1,,2 * * * *', '"" is not a value'],
  ['0 0 * * 1#6', 'must be 1-5'],
  ['@reboot', 'is not one of @yearly'],
])('"%s" is refused', (cron, cause) => {
  expect(() => timing(cron)).toThrow(cause);
});

test.each([
  ['BST', 'abbreviations are ambiguous'],
  ['+01:00', 'not an IANA zone name'],
  ['Europe/Londres', 'not a known time zone'],
])('the zone %s is refused', (zone, cause) => {
  expect(() => timing('@daily', zone)).toThrow(cause);
});

test('a cursor computed with other zone data does not fire its wall-clock time again', () => {
  const anHourEarly = { at: Date.parse('2027-01-05T16:00:00Z'), wall: Date.parse('2027-01-05T09:00:00Z') };
  expect(toIso(timing('0 9 * * *', 'America/Los_Angeles')(anHourEarly).at)).toBe('2027-01-06T17:00:00.000Z');
});

test.each([
  ['30 2 * * *', 'At 02:30'],
  ['*/5 * * * *', 'Every 5 minutes'],
  ['* * * * * *', 'Every second'],
  ['*/45 * * * *', 'At 0 and 45 minutes past the hour'],
  ['0 9 * * mon-fri', 'At 09:00, Monday through Friday'],
  ['0 0 13 * 5', 'At 00:00, on day 13 of the month, and also on Friday'],
  ['0 0 */15 * 1', 'At 00:00, on day 1, 16, and 31 of the month, if that is Monday'],
])('%s reads "%s"', (cron, words) => {
  expect(describeTiming({ cron })).toBe(words);
});
