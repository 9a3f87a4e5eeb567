import type { BuiltInCalendar } from '../../model/calendar.ts';
import { dayOn, weekdayOf, yearOf } from './days.ts';

// The holidays of each built-in calendar, as its rules have stood since 2020.

type Holiday = [day: number, name: string];

const [SUNDAY, MONDAY, THURSDAY, SATURDAY] = [0, 1, 4, 6];

/** The first day on or after `day` that falls on `weekday`. */
function onOrAfter(weekday: number, day: number): number {
  return day + ((weekday - weekdayOf(day) + 7) % 7);
}

/** By Meeus's rule for the Gregorian calendar. */
function easter(year: number): number {
  const [cycle, century] = [year % 19, Math.floor(year / 100)];
  const correction = century - Math.floor(century / 4) - Math.floor((8 * century + 13) / 25);
  const moon = (19 * cycle + correction + 15) % 30;
  const fullMoon = dayOn(year, 3, 21) + moon - (moon === 29 || (moon === 28 && cycle > 10) ? 1 : 0);
  return onOrAfter(SUNDAY, fullMoon + 1);
}

function once(
  year: number,
  holidays: [year: number, month: number, date: number, name: string][],
): Holiday[] {
  return holidays.flatMap(([own, month, date, name]): Holiday[] =>
    own === year ? [[dayOn(year, month, date), name]] : [],
  );
}

function target(year: number): Holiday[] {
  return [
    [dayOn(year, 1, 1), "New Year's Day"],
    [easter(year) - 2, 'Good Friday'],
    [easter(year) + 1, 'Easter Monday'],
    [dayOn(year, 5, 1), 'Labour Day'],
    [dayOn(year, 12, 25), 'Christmas Day'],
    [dayOn(year, 12, 26), 'the day after Christmas'],
  ];
}

function englandAndWales(year: number): Holiday[] {
  /** A holiday that falls on a weekend also closes a substitute day. `later` says how many days later that is. */
  const substituted = (day: number, name: string, later: { saturday: number; sunday: number }): Holiday[] => {
    const shift = { [SATURDAY]: later.saturday, [SUNDAY]: later.sunday }[weekdayOf(day)];
    return shift
      ? [
          [day, name],
          [day + shift, `${name} (substitute day)`],
        ]
      : [[day, name]];
  };
  return [
    ...substituted(dayOn(year, 1, 1), "New Year's Day", { saturday: 2, sunday: 1 }),
    [easter(year) - 2, 'Good Friday'],
    [easter(year) + 1, 'Easter Monday'],
    [year === 2020 ? dayOn(year, 5, 8) : onOrAfter(MONDAY, dayOn(year, 5, 1)), 'Early May bank holiday'],
    [year === 2022 ? dayOn(year, 6, 2) : onOrAfter(MONDAY, dayOn(year, 5, 25)), 'Spring bank holiday'],
    [onOrAfter(MONDAY, dayOn(year, 8, 25)), 'Summer bank holiday'],
    ...substituted(dayOn(year, 12, 25), 'Christmas Day', { saturday: 2, sunday: 2 }),
    ...substituted(dayOn(year, 12, 26), 'Boxing Day', { saturday: 2, sunday: 2 }),
    ...once(year, [
      [2022, 6, 3, 'Platinum Jubilee'],
      [2022, 9, 19, 'State Funeral of Queen Elizabeth II'],
      [2023, 5, 8, 'Coronation of King Charles III'],
    ]),
  ];
}

/** In the US a holiday on a Saturday is observed on the Friday, and one on a Sunday on the Monday. */
function observed(day: number, name: string): Holiday[] {
  const shift = { [SATURDAY]: -1, [SUNDAY]: 1 }[weekdayOf(day)];
  return shift
    ? [
        [day, name],
        [day + shift, `${name} (observed)`],
      ]
    : [[day, name]];
}

function unitedStates(year: number, juneteenthFrom: number): Holiday[] {
  return [
    ...observed(dayOn(year, 1, 1), "New Year's Day"),
    [onOrAfter(MONDAY, dayOn(year, 1, 15)), 'Martin Luther King Jr. Day'],
    [onOrAfter(MONDAY, dayOn(year, 2, 15)), "Washington's Birthday"],
    [onOrAfter(MONDAY, dayOn(year, 5, 25)), 'Memorial Day'],
    ...(year >= juneteenthFrom ? observed(dayOn(year, 6, 19), 'Juneteenth') : []),
    ...observed(dayOn(year, 7, 4), 'Independence Day'),
    [onOrAfter(MONDAY, dayOn(year, 9, 1)), 'Labor Day'],
    [onOrAfter(THURSDAY, dayOn(year, 11, 22)), 'Thanksgiving Day'],
    ...observed(dayOn(year, 12, 25), 'Christmas Day'),
  ];
}

function usFederal(year: number): Holiday[] {
  return [
    ...unitedStates(year, 2021),
    [onOrAfter(MONDAY, dayOn(year, 10, 8)), 'Columbus Day'],
    ...observed(dayOn(year, 11, 11), 'Veterans Day'),
    // Next year's New Year's Day may be observed on 31 December. The NYSE, by contrast, stays open on that day.
    ...observed(dayOn(year + 1, 1, 1), "New Year's Day"),
  ];
}

function nyse(year: number): Holiday[] {
  return [
    ...unitedStates(year, 2022),
    [easter(year) - 2, 'Good Friday'],
    ...once(year, [[2025, 1, 9, 'National Day of Mourning for Jimmy Carter']]),
  ];
}

const RULES: Record<BuiltInCalendar, (year: number) => Holiday[]> = {
  weekdays: () => [],
  target,
  'gb-eng': englandAndWales,
  'us-federal': usFederal,
  nyse,
};

const years = new Map<string, Map<number, string>>();

/** The name of the holiday on a day, if there is one. Only the rules for the day's own year are asked. */
export function holidayOn(calendar: BuiltInCalendar, day: number): string | undefined {
  const year = yearOf(day);
  const key = `${calendar} ${year}`;
  if (!years.has(key)) years.set(key, new Map(RULES[calendar](year)));
  return years.get(key)!.get(day);
}
