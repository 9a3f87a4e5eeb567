import { DAY } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';

// A day is a date with no zone, counted from 1970-01-01.

/** `month` counts from 1, and may overflow into the next year. */
export function dayOn(year: number, month: number, date: number): number {
  return Date.UTC(year, month - 1, date) / DAY;
}

export function dayOfWall(wall: number): number {
  return Math.floor(wall / DAY);
}

/** From `2027-01-05`. */
export function dayOfDate(date: string): number {
  return Date.parse(date) / DAY;
}

export function dateOfDay(day: number): string {
  return toIso(day * DAY).slice(0, 10);
}

/** Sunday is 0. */
export function weekdayOf(day: number): number {
  return (((day + 4) % 7) + 7) % 7;
}

export function yearOf(day: number): number {
  return new Date(day * DAY).getUTCFullYear();
}

/** The first and the last day of the month that a day is in. */
export function monthAround(day: number): [first: number, last: number] {
  const date = new Date(day * DAY);
  return [day - date.getUTCDate() + 1, dayOn(date.getUTCFullYear(), date.getUTCMonth() + 2, 0)];
}
