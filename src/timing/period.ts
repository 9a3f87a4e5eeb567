import { LRUCache } from 'lru-cache';
import { DAY } from '../model/duration.ts';
import { toIso } from '../model/iso.ts';
import { type Period, PERIODS, type TimingFields } from '../model/schedule.ts';
import { dateOfDay } from './calendars/days.ts';
import { dateIn } from './instant.ts';
import { parseInterval } from './interval.ts';
import { businessDaysOf, nextInstants, timingKey, timingOf } from './timing.ts';

/** An upper bound on the length of any period, even across a change of time zone. */
export const LONGEST_PERIOD = 33 * DAY;

/** How many instants to sample. It is enough to reach a month in which a timing such as `every: 30d` fires twice. */
const SAMPLE = 64;
const SAMPLE_FROM = Date.UTC(2024, 0);

/** The first date of the period that a date is in. A week starts on Monday. */
export function periodStart(date: string, period: Period): string {
  if (period === 'day') return date;
  if (period === 'month') return `${date.slice(0, 8)}01`;
  const day = new Date(date);
  return toIso(day.getTime() - ((day.getUTCDay() + 6) % 7) * DAY).slice(0, 10);
}

export function shorterPeriod(one: Period, other: Period): Period {
  return PERIODS.indexOf(one) < PERIODS.indexOf(other) ? one : other;
}

const periods = new LRUCache<string, Period | false, TimingFields>({
  max: 10_000,
  memoMethod: (_key, _stale, { context }): Period | false => longestPeriod(context) ?? false,
});

/** The date that decides an instant's period. For an instant that a calendar has rolled, this is its nominal date. */
export function periodDate(fields: Pick<TimingFields, 'timezone'> | TimingFields, instant: number): string {
  const days = 'enabled' in fields && rolls(fields) ? businessDaysOf(fields) : undefined;
  return days ? dateOfDay(days.nominalDayOf(instant)) : dateIn(fields.timezone, instant);
}

export function rolls({ roll = 'skip' }: TimingFields): boolean {
  return roll !== 'skip';
}

/** The longest period in which a timing never fires twice. Undefined for a one-off, or if it fires twice in a day. */
export function periodOf(definition: TimingFields): Period | undefined {
  const { cron, every, timezone, calendar, calendarVersions, businessDay } = definition;
  if (cron === undefined && every === undefined) return undefined;
  if (every !== undefined && parseInterval(every).months) return 'month';
  // A closed day only moves or removes an occurrence, so the calendar matters only if `businessDay` picks the days.
  const fields = {
    cron,
    every,
    timezone,
    enabled: true,
    ...(businessDay && { calendar, calendarVersions, businessDay }),
  };
  return periods.memo(timingKey(fields), { context: fields }) || undefined;
}

function longestPeriod(fields: TimingFields): Period | undefined {
  const { every, timezone } = fields;
  if (every !== undefined && parseInterval(every).length < DAY) return undefined;
  const dates = nextInstants(timingOf(fields), SAMPLE_FROM, SAMPLE).map((instant) =>
    dateIn(timezone, instant),
  );
  const fits = (period: Period): boolean =>
    new Set(dates.map((date) => periodStart(date, period))).size === dates.length;
  // `every: 1d` counts as daily, although it can fire twice on the 25-hour day when the clocks go back.
  return PERIODS.findLast(fits) ?? (every === undefined ? undefined : 'day');
}
