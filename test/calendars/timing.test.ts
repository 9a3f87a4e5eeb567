import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BUILT_IN_CALENDARS, ROLLS } from '../../src/model/calendar.ts';
import { check } from '../../src/model/check.ts';
import { DAY } from '../../src/model/duration.ts';
import { timingSchema } from '../../src/scheduler/timing-fields.ts';
import { calendarOf } from '../../src/timing/calendars/calendar.ts';
import { dateOfDay, dayOfWall, dayOn, weekdayOf } from '../../src/timing/calendars/days.ts';
import { describeTiming } from '../../src/timing/describe.ts';
import { closedInWords, previewOf } from '../../src/timing/preview.ts';
import { nextInstants, timingOf } from '../../src/timing/timing.ts';
import { zoneNamed } from '../../src/timing/zone.ts';
import { CRONS, INSTANTS, SEEDED, ZONES } from '../support/property.ts';

const { calendars } = JSON.parse(readFileSync(new URL('holidays.json', import.meta.url), 'utf8'));

const preview = (fields, after, count) => previewOf(check(timingSchema, fields), Date.parse(after), count);

test.each(Object.keys(calendars))('%s agrees with an independent source from 2020 to 2040', (name) => {
  const calendar = calendarOf({ calendar: name });
  const years = {};
  for (let day = dayOn(2020, 1, 1); day < dayOn(2041, 1, 1); day++) {
    const date = dateOfDay(day);
    // It lists closed weekdays, and would list an open day at a weekend.
    if ((weekdayOf(day) % 6 === 0) === (calendar.whyClosed(day) === undefined))
      years[date.slice(0, 4)] = [years[date.slice(0, 4)] ?? [], date.slice(5)].flat().join(' ');
  }
  expect(years).toEqual(calendars[name]);
});

const PAYDAY = { cron: '0 9 25 * *', calendar: 'gb-eng' };
const DAILY = { cron: '0 9 * * *', calendar: 'gb-eng' };

test.each([
  [PAYDAY, '2027-08-01', '2027-08-25 2027-10-25 2027-11-25 2028-01-25'],
  [{ ...PAYDAY, roll: 'preceding' }, '2027-11-26', '2027-12-24 2028-01-25'],
  [{ ...PAYDAY, roll: 'following' }, '2027-12-26', '2027-12-29 2028-01-25'],
  [{ ...PAYDAY, cron: '0 9 L * *', roll: 'following' }, '2027-05-01', '2027-06-01 2027-06-30 2027-08-02'],
  [
    { ...PAYDAY, cron: '0 9 L * *', roll: 'modified-following' },
    '2027-05-01',
    '2027-05-28 2027-06-30 2027-07-30',
  ],
  [{ ...PAYDAY, cron: '0 9 1 * *', roll: 'preceding' }, '2027-04-02', '2027-04-30 2027-06-01'],
  [{ ...PAYDAY, cron: '0 9 1 * *', roll: 'modified-preceding' }, '2027-04-02', '2027-05-04 2027-06-01'],
  [
    { ...PAYDAY, cron: '0 9 1 * *', roll: 'preceding', startAt: '2027-05-01', endAt: '2027-06-30' },
    '2027-01-01',
    '2027-04-30 2027-06-01',
  ],
  [{ ...PAYDAY, roll: 'following', endAt: '2027-04-25' }, '2027-03-01', '2027-03-25 2027-04-26'],
  [{ ...DAILY, roll: 'following' }, '2027-12-24', '2027-12-24 2027-12-29 2027-12-30'],
  [{ ...DAILY, businessDay: 3 }, '2027-01-01', '2027-01-06 2027-02-03'],
  [{ ...DAILY, businessDay: [1, -1] }, '2027-05-01', '2027-05-04 2027-05-28 2027-06-01'],
  [{ ...DAILY, calendar: ['target', 'nyse'] }, '2027-03-25', '2027-03-25 2027-03-30'],
  [{ at: '2027-12-25 09:00', calendar: 'nyse', roll: 'preceding' }, '2027-01-01', '2027-12-23'],
  [
    { every: '1mo', startAt: '2028-01-31 09:00' },
    '2027-01-01',
    '2028-01-31 2028-02-29 2028-03-31 2028-04-30',
  ],
  [{ every: '1y', startAt: '2028-02-29 09:00' }, '2030-03-01', '2031-02-28 2032-02-29'],
  [
    { every: '2w', startAt: '2027-03-05 09:00', timezone: 'America/New_York' },
    '2027-01-01',
    '2027-03-05 2027-03-19',
  ],
  [{ cron: '0 9 L-3 * *' }, '2027-01-01', '2027-01-28 2027-02-25'],
  [{ at: '2027-03-01 9:00 AM' }, '2027-01-01', '2027-03-01'],
])('%j after %s is at 09:00 on %s', (fields, after, dates) => {
  const { times } = preview(fields, after, dates.split(' ').length);
  const zone = zoneNamed(fields.timezone ?? 'UTC');
  expect(times.map((time) => zone.wallAt(Date.parse(time)))).toEqual(
    dates.split(' ').map((date) => Date.parse(`${date}T09:00Z`)),
  );
});

test('hours are real time, and so are days with no start', () => {
  for (const fields of [{ every: '24h', startAt: '2027-03-13 09:00' }, { every: '1d' }]) {
    const [one, next] = preview({ ...fields, timezone: 'America/New_York' }, '2027-03-13T01:00Z', 2).times;
    expect(Date.parse(next) - Date.parse(one)).toBe(DAY);
  }
});

test.each([
  [
    { cron: '0 9 25 12 *', calendar: 'target' },
    'can never fire: every day that it falls on is closed in target',
  ],
  [{ ...DAILY, businessDay: 25 }, 'can never fire'],
  [{ cron: '0 9 * * *', roll: 'following' }, 'roll: needs a calendar'],
  [{ ...DAILY, businessDay: 0 }, 'businessDay'],
  [{ every: '1mo' }, 'need a startAt'],
  [{ every: '1mo 2d', startAt: '2027-01-01' }, 'every'],
  [{ cron: '@daily', timezone: 'EST' }, 'never has summer time; use America/New_York'],
])('%j is refused', (fields, cause) => {
  expect(() => check(timingSchema, fields)).toThrow(cause);
});

test('a preview says why a date moved', () => {
  expect(preview({ ...PAYDAY, roll: 'preceding' }, '2027-12-01', 1).closed.map(closedInWords)).toEqual([
    '25 Dec is closed: Christmas Day. It moves to 24 Dec',
  ]);
});

test.each(['0 9 15W,LW * *', '0 9 L-3,1 * *', '0 9 * * MON#1,FRIL'])('%s can be put in words', (cron) => {
  expect(preview({ cron }, '2027-01-01', 1).description).toMatch(/\w/);
});

describe('zone data', () => {
  test.each([
    ['America/Vancouver', '16:00'],
    ['Japan', '00:00'],
    ['singapore', '01:00'],
    ['CET', '08:00'],
    ['EST5EDT', '14:00'],
  ])('09:00 in %s on 15 January 2027 is %s UTC', (timezone, time) => {
    expect(preview({ cron: '0 9 15 1 *', timezone }, '2027-01-01', 1).times).toEqual([
      `2027-01-15T${time}:00.000Z`,
    ]);
  });
});

const INTERVALS = fc.record({
  every: fc.constantFrom('7h', '1d', '10d', '2w', '1mo', '3mo'),
  startAt: INSTANTS.map((at) => new Date(at - (at % 60_000)).toISOString()),
});
const TIMINGS = fc
  .tuple(
    fc.oneof(
      CRONS.map((cron) => ({ cron })),
      INTERVALS,
    ),
    fc.record({ timezone: ZONES, calendar: fc.subarray([...BUILT_IN_CALENDARS], { minLength: 1 }) }),
    fc.oneof(
      fc.record({ roll: fc.constantFrom(...ROLLS) }),
      fc.record({ businessDay: fc.constantFrom(1, -1, [3, -2]) }),
    ),
  )
  .map((parts) => Object.assign({ enabled: true }, ...parts));

test('instants strictly increase, are never on a closed day, and do not depend on where the search begins', async () => {
  await fc.assert(
    fc.property(TIMINGS, INSTANTS, fc.double({ min: 0, max: 0.999, noNaN: true }), (fields, after, share) => {
      const [timing, calendar, zone] = [timingOf(fields), calendarOf(fields), zoneNamed(fields.timezone)];
      const instants = [after, ...nextInstants(timing, after, 12)];
      for (const [index, instant] of instants.slice(1).entries()) {
        const before = instants[index];
        expect(instant).toBeGreaterThan(before);
        expect(calendar.whyClosed(dayOfWall(zone.wallAt(instant)))).toBeUndefined();
        for (const at of [before, before + Math.floor((instant - before) * share), instant - 1])
          expect(timing({ at }).at).toBe(instant);
      }
      expect(describeTiming(fields)).not.toMatch(/undefined|NaN/);
    }),
    SEEDED,
  );
});

test('rolling agrees with moving each nominal instant by hand', async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 28 }), fc.constantFrom(-1, 1), INSTANTS, (date, step, after) => {
      const nominal = { cron: `30 2,14 ${date},L * *`, timezone: 'UTC', enabled: true };
      const fields = { ...nominal, calendar: 'gb-eng', roll: step > 0 ? 'following' : 'preceding' };
      const move = (at) => (calendarOf(fields).whyClosed(dayOfWall(at)) ? move(at + step * DAY) : at);
      const byHand = new Set(nextInstants(timingOf(nominal), after - 10 * DAY, 60).map(move));
      expect(nextInstants(timingOf(fields), after, 20)).toEqual(
        [...byHand]
          .filter((at) => at > after)
          .toSorted((a, b) => a - b)
          .slice(0, 20),
      );
    }),
    SEEDED,
  );
});
