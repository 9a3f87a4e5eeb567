import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';
import { DAY, SECOND } from '../model/duration.ts';
import type { CronExpression } from './cron-expression.ts';
import type { FieldValues } from './cron-field.ts';

/** The first matching wall-clock time later than `wall`. */
export type WallClockMatcher = (wall: number) => number | undefined;

// A Cron holds 82 KB. Most expressions differ only in their time of day, so croner is given the date
// fields alone and thousands of expressions share a few instances.
const calendars = new LRUCache<string, Cron>({ max: 200 });

export function wallClockMatcher(cron: CronExpression): WallClockMatcher {
  const pattern = `0 0 0 ${list(cron.day)} ${list(cron.month)} ${list(cron.weekday)}`;
  const key = `${pattern} ${cron.bothDays}`;
  let last: { from: number; day: number | undefined } | undefined;

  function firstDayFrom(from: number): number | undefined {
    if (last?.from !== from) {
      const calendar = calendars.get(key) ?? new Cron(pattern, { utcOffset: 0, domAndDow: cron.bothDays });
      calendars.set(key, calendar);
      last = { from, day: calendar.nextRun(new Date(from - SECOND))?.getTime() };
    }
    return last.day;
  }

  return (wall) => {
    const today = Math.floor(wall / DAY) * DAY;
    const laterToday = firstSecondFrom(cron, Math.floor((wall - today) / SECOND) + 1);
    const day = firstDayFrom(laterToday === undefined ? today + DAY : today);
    if (day === undefined) return undefined;
    return day + (day === today ? laterToday : firstSecondFrom(cron, 0))! * SECOND;
  };
}

function firstSecondFrom(cron: CronExpression, earliest: number): number | undefined {
  for (const hour of cron.hour.values) {
    if ((hour + 1) * 3600 <= earliest) continue;
    for (const minute of cron.minute.values) {
      const start = hour * 3600 + minute * 60;
      if (start + 60 <= earliest) continue;
      const second = cron.second.values.find((value) => start + value >= earliest);
      if (second !== undefined) return start + second;
    }
  }
  return undefined;
}

function list({ values, specials }: FieldValues): string {
  return [...values, ...specials].join(',');
}
