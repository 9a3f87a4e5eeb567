import { DAY, SECOND } from '../model/duration.ts';
import { firstDayFrom } from './cron-days.ts';
import type { CronExpression } from './cron-expression.ts';

/** The first matching wall-clock time later than `wall`. */
export type WallClockMatcher = (wall: number) => number | undefined;

export function wallClockMatcher(cron: CronExpression): WallClockMatcher {
  let last: { from: number; day: number | undefined } | undefined;

  return (wall) => {
    const today = Math.floor(wall / DAY) * DAY;
    const laterToday = firstSecondFrom(cron, Math.floor((wall - today) / SECOND) + 1);
    const from = laterToday === undefined ? today + DAY : today;
    if (last?.from !== from) last = { from, day: firstDayFrom(cron, from) };
    const { day } = last;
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
