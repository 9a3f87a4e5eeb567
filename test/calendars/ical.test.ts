import { expect, test } from 'vitest';
import { closedIn } from '../../src/cli/schedule-file/ical.ts';

const file = (...parts) =>
  ['BEGIN:VCALENDAR', 'VERSION:2.0', ...parts.flat(), 'END:VCALENDAR', ''].join('\r\n');
const event = (uid, ...lines) => ['BEGIN:VEVENT', `UID:${uid}`, ...lines, 'END:VEVENT'];
const day = (date, name, ...lines) => event(name, `DTSTART;VALUE=DATE:${date}`, `SUMMARY:${name}`, ...lines);
const dates = (text, through) => closedIn(text, through).closed.map(({ date }) => date);

test("gov.uk's form: a day for each event, through its last year", () => {
  const text = file(
    day('20270101', 'New Year’s Day', 'DTEND;VALUE=DATE:20270102'),
    day('20280501', 'May Day'),
  );
  expect(closedIn(text)).toEqual({
    closed: [
      { date: '2027-01-01', name: 'New Year’s Day' },
      { date: '2028-05-01', name: 'May Day' },
    ],
    through: '2028-12-31',
  });
});

test("Google's form: observances and cancelled events close nothing", () => {
  const text = file(
    day('20271031', 'Halloween', 'DESCRIPTION:Observance\\nTo hide observances\\, go to', ' Settings'),
    day('20271111', 'Party', 'STATUS:CANCELLED'),
    day('20271125', 'Thanksgiving', 'DESCRIPTION:Public holiday'),
  );
  expect(dates(text)).toEqual(['2027-11-25']);
});

test("Outlook's form: midnight to midnight in a Windows zone, with a series that has exceptions", () => {
  const at = (field, date) => `${field};TZID="AUS Eastern Standard Time":${date}T000000`;
  const text = file(
    event('a', at('DTSTART', '20271227'), at('DTEND', '20271230'), 'SUMMARY;LANGUAGE=en-au:Shutdown'),
    event(
      'b',
      at('DTSTART', '20270105'),
      at('DTEND', '20270106'),
      'RRULE:FREQ=MONTHLY;COUNT=3',
      at('EXDATE', '20270205'),
    ),
    event('b', at('RECURRENCE-ID', '20270305'), at('DTSTART', '20270308'), at('DTEND', '20270309')),
  );
  expect(dates(text)).toEqual(['2027-01-05', '2027-03-08', '2027-12-27', '2027-12-28', '2027-12-29']);
});

test('a rule that repeats for ever does not lengthen a list that ends', () => {
  const yearly = day('20260704', 'Yearly', 'RRULE:FREQ=YEARLY');
  expect(dates(file(yearly, day('20270326', 'Listed')))).toEqual(['2026-07-04', '2027-03-26', '2027-07-04']);
  expect(closedIn(file(yearly)).through).toBeUndefined();
  expect(dates(file(yearly), '2028-12-31')).toHaveLength(3);
});

test.each([
  [
    file(event('a', 'DTSTART:20270105T090000Z', 'DTEND:20270105T100000Z', 'SUMMARY:Stand-up')),
    '"Stand-up" on 2027-01-05 has a time of day',
  ],
  [file(day('20270101', 'Always', 'RRULE:FREQ=DAILY')), 'closes more than 10,000 days'],
  [file(day('20270101', 'Never', 'RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30')), 'not one for whole days'],
  [file(), 'has no event'],
  ['date,name\n2027-01-01,New Year\n', 'does not begin with BEGIN:VCALENDAR'],
])('a file that is not a list of closed days is refused (%#)', (text, cause) => {
  expect(() => closedIn(text)).toThrow(cause);
});

test.each([' \n', '\r', '\n\n'])('lines may end in %j', (end) => {
  expect(dates(file(day('20270326', 'Listed')).replaceAll('\r\n', end))).toEqual(['2027-03-26']);
});
