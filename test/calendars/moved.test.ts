import { expect, test } from 'vitest';
import { retime } from '../../src/scheduler/control/retime.ts';
import { learnCalendar } from '../../src/timing/calendars/calendar.ts';
import { timingOf } from '../../src/timing/timing.ts';

function rowWith(timing, closed) {
  const calendarVersions = { desk: learnCalendar({ closed, versions: {} }) };
  const definition = {
    name: 'close',
    timezone: 'UTC',
    enabled: true,
    startWithin: '5m',
    calendar: 'desk',
    calendarVersions,
    ...timing,
  };
  return { definition, revision: 1, createdAt: Date.parse('2027-01-01'), updatedAt: 0 };
}

/** What an edit of the calendar at `time` does to a schedule that has fired until then. */
function edit(timing, [before, after], time) {
  const [row, now] = [rowWith(timing, before), Date.parse(time)];
  const next = timingOf(row.definition);
  let [highest, cursor] = [0, next({ at: row.createdAt })];
  for (; cursor && cursor.at <= now; cursor = next(cursor)) highest = cursor.at;
  const moment = { now, resetThrough: 0, floor: 0, createdAt: 0, whyMissed: () => '' };
  const change = retime(
    { name: 'close', row, state: { highest, cursor } },
    rowWith(timing, after),
    [],
    moment,
  ).timing;
  return JSON.parse(
    JSON.stringify([change.missed, change.skipped, change.after]).replace(/2027-|:00:00.000Z/g, ''),
  );
}

const ENDS = { cron: '0 18 * * *', businessDay: [2, -1] };
const TWICE = { cron: '0 9,17 25 * *', roll: 'preceding' };
const ONCE = { at: '2027-03-25T09:00:00.000Z', roll: 'following' };

test.each([
  [
    'a business day that ran and moves later',
    ENDS,
    [[], ['2027-03-01']],
    '2027-03-02T20:00Z',
    [[], ['03-03T18'], '03-31T18'],
  ],
  [
    "a month's end that moves into the past",
    ENDS,
    [[], ['2027-03-31']],
    '2027-03-31T08:00Z',
    [['03-30T18'], [], '04-02T18'],
  ],
  [
    'a business day that moves within the future',
    ENDS,
    [[], ['2027-03-31']],
    '2027-03-20T08:00Z',
    [[], [], '03-30T18'],
  ],
  [
    'a day that is half done',
    TWICE,
    [['2027-03-25'], []],
    '2027-03-24T12:00Z',
    [[], ['03-25T09'], '03-25T17'],
  ],
  [
    'a day that moves half into the past',
    TWICE,
    [[], ['2027-03-25']],
    '2027-03-24T12:00Z',
    [['03-24T09'], [], '03-24T17'],
  ],
  [
    'a one-off that ran and moves later',
    ONCE,
    [[], ['2027-03-25']],
    '2027-03-25T12:00Z',
    [[], ['03-26T09'], null],
  ],
  ['the same, months later', ONCE, [[], ['2027-03-25']], '2027-08-01T12:00Z', [[], [], null]],
  [
    'every hour, with nothing to move',
    { cron: '0 * * * *', roll: 'following' },
    [[], ['2027-06-04']],
    '2027-03-24T12:30Z',
    [[], [], '03-24T13'],
  ],
])('%s', (_, timing, closed, time, expected) => {
  expect(edit(timing, closed, time)).toEqual(expected);
});
