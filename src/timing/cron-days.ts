import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';
import { DAY, SECOND } from '../model/duration.ts';
import type { CronExpression } from './cron-expression.ts';

/** Every possible date comes within this time. The longest wait is 40 years, for 29 February on a given weekday. */
const LONGEST_WAIT_IN_MONTHS = 41 * 12;

// A `Cron` holds 82 KB and is slow to build, so expressions share them: there is one for each item that a day field
// can hold (about a hundred). An expression combines the days of its items, which are kept as one bit for each day.
const crons = new LRUCache<string, Cron>({
  max: 200,
  memoMethod: (pattern): Cron => new Cron(pattern, { utcOffset: 0 }),
});
const itemDays = new LRUCache<string, number>({ max: 20_000 });

/** `month` counts from January 1970. */
function daysOfItem(fields: string, month: number): number {
  const key = `${fields} ${month}`;
  let days = itemDays.get(key);
  if (days === undefined) {
    const [cron, end] = [crons.memo(`0 0 0 ${fields}`), Date.UTC(1970, month + 1)];
    days = 0;
    for (
      let day = cron.nextRun(new Date(Date.UTC(1970, month) - SECOND));
      day && day.getTime() < end;
      day = cron.nextRun(day)
    ) {
      days |= 1 << (day.getUTCDate() - 1);
    }
    itemDays.set(key, days);
  }
  return days;
}

function daysOf({ day, weekday, bothDays }: CronExpression, month: number): number {
  const all = daysOfItem('* * *', month);
  let [byDay, byWeekday] = [0, weekday.values.length === 7 ? all : 0];
  for (const value of day.values) byDay |= all & (1 << (value - 1));
  for (const item of day.specials)
    byDay |= item.startsWith('L-')
      ? daysOfItem('L * *', month) >> Number(item.slice(2))
      : daysOfItem(`${item} * *`, month);
  if (byWeekday === 0)
    for (const item of [...weekday.values, ...weekday.specials])
      byWeekday |= daysOfItem(`* * ${item}`, month);
  return bothDays ? byDay & byWeekday : byDay | byWeekday;
}

/** The first day that an expression matches, from the day that starts at `from`. Both are read as if in UTC. */
export function firstDayFrom(cron: CronExpression, from: number): number | undefined {
  const date = new Date(from);
  const first = (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
  for (let month = first; month < first + LONGEST_WAIT_IN_MONTHS; month++) {
    if (!cron.month.values.includes((((month % 12) + 12) % 12) + 1)) continue;
    const days = daysOf(cron, month) & (month === first ? -1 << (date.getUTCDate() - 1) : -1);
    if (days !== 0) return Date.UTC(1970, month) + (31 - Math.clz32(days & -days)) * DAY;
  }
  return undefined;
}
