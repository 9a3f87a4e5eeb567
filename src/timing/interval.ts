import { DAY, isDuration, parseDuration } from '../model/duration.ts';
import { Refusal } from '../model/refusal.ts';
import type { WallClockMatcher } from './wall-clock.ts';

const MONTHS = /^\s*(\d+)\s*(?:(mo|mos|months?)|y|yrs?|years?)\s*$/i;
const WHOLE_DAYS = /^(\s*\d+\s*(d|days?|w|wks?|weeks?),?)+\s*$/i;
/** For comparing intervals only. */
const ABOUT_A_MONTH = 30 * DAY;

/** What `every` says. With `startAt`, days and months follow the calendar, and any other length is real time. */
export interface Interval {
  length: number;
  days?: number;
  months?: number;
}

export function parseInterval(text: string): Interval {
  const [, count, isMonths] = MONTHS.exec(text) ?? [];
  if (count) {
    const months = Number(count) * (isMonths ? 1 : 12);
    return { length: months * ABOUT_A_MONTH, months };
  }
  if (isDuration(text) && /\d\s*(mo|y)/i.test(text))
    throw new Refusal('invalid', `"${text}" must be a whole number of months or of years, as in 18mo or 2y`);
  const length = parseDuration(text);
  return { length, days: WHOLE_DAYS.test(text) ? length / DAY : undefined };
}

/** Matches `first` and each interval of days or months after it. Undefined for an interval in real time. */
export function intervalMatcher({ days, months }: Interval, first: number): WallClockMatcher | undefined {
  if (days) return (wall) => first + Math.max(Math.floor((wall - first) / (days * DAY)) + 1, 0) * days * DAY;
  if (!months) return undefined;
  const start = new Date(first);
  const nth = (count: number): number => {
    const [year, month] = [start.getUTCFullYear(), start.getUTCMonth() + count * months];
    const day = Math.min(start.getUTCDate(), new Date(Date.UTC(year, month + 1, 0)).getUTCDate());
    return Date.UTC(year, month, day) + (((first % DAY) + DAY) % DAY);
  };
  return (wall) => {
    const date = new Date(Math.max(wall, first));
    const passed =
      (date.getUTCFullYear() - start.getUTCFullYear()) * 12 + date.getUTCMonth() - start.getUTCMonth();
    const count = Math.floor(passed / months);
    return nth(count) > wall ? nth(count) : nth(count + 1);
  };
}
