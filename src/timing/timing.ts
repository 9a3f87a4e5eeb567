import { LRUCache } from 'lru-cache';
import type { Cursor, TimingFields } from '../model/schedule.ts';
import { BusinessDays } from './calendars/business-days.ts';
import { cronTiming, fixedTime, type Timing } from './cron.ts';
import { LAST_INSTANT } from './instant.ts';
import { intervalMatcher, parseInterval } from './interval.ts';
import { zoneNamed } from './zone.ts';

export type { Timing };

interface Built {
  timing: Timing;
  businessDays?: BusinessDays;
}

const built = new LRUCache<string, Built>({ max: 10_000 });

/** A cache key. Two schedules share it if their timing fields are written identically. */
export function timingKey(fields: TimingFields): string {
  const { cron, every, at, timezone, startAt, endAt, enabled, calendar } = fields;
  const key = `${cron}|${every}|${at}|${timezone}|${startAt}|${endAt}|${enabled}`;
  if (calendar === undefined) return key;
  const versions = fields.calendarVersions && Object.values(fields.calendarVersions);
  return `${key}|${String(calendar)}|${String(versions)}|${fields.roll}|${String(fields.businessDay)}`;
}

export function timingOf(fields: TimingFields): Timing {
  return builtFor(fields).timing;
}

/** Nothing for a timing with no calendar. */
export function businessDaysOf(fields: TimingFields): BusinessDays | undefined {
  return fields.calendar === undefined ? undefined : builtFor(fields).businessDays;
}

/** The instants later than a cursor, in order. */
export function* instantsAfter(timing: Timing, after: Cursor): Generator<Cursor, void> {
  for (let cursor = timing(after); cursor; cursor = timing(cursor)) yield cursor;
}

export function nextInstants(timing: Timing, after: number, count: number): number[] {
  const instants: number[] = [];
  for (const { at } of instantsAfter(timing, { at: after })) if (instants.push(at) >= count) break;
  return instants;
}

function builtFor(fields: TimingFields): Built {
  const key = timingKey(fields);
  let found = built.get(key);
  if (!found) {
    // Apply `startAt` and `endAt` before the calendar. Otherwise, a roll across either would lose or add a period.
    const nominal = bounded(nominalTiming(fields), fields);
    const businessDays = fields.calendar === undefined ? undefined : new BusinessDays(nominal, fields);
    const timing = businessDays ? rememberingLast(businessDays.timing) : nominal;
    built.set(key, (found = { timing: fields.enabled ? timing : (): undefined => undefined, businessDays }));
  }
  return found;
}

/** The timing without its calendar and its bounds. An interval is still counted from `startAt`. */
function nominalTiming({ cron, every, at, timezone, startAt }: TimingFields): Timing {
  if (cron !== undefined) return cronTiming(cron, zoneNamed(timezone));
  if (every === undefined) {
    const instant = Date.parse(at!);
    return (after) => (instant > after.at ? { at: instant } : undefined);
  }
  const [interval, origin] = [parseInterval(every), startAt ? Date.parse(startAt) : 0];
  const match = startAt && intervalMatcher(interval, zoneNamed(timezone).wallAt(origin));
  if (!match) {
    const { length } = interval;
    return (after) => ({ at: origin + Math.max(Math.floor((after.at - origin) / length) + 1, 0) * length });
  }
  const [zone, later] = [zoneNamed(timezone), fixedTime(match, zoneNamed(timezone))];
  // `startAt` may be in the second pass of a repeated hour, and `fixedTime` would find only the first pass.
  const first = { at: origin, wall: zone.wallAt(origin) };
  return (after) => (after.at < origin && (after.wall ?? 0) < first.wall ? first : later(after));
}

/** Caches the last answer. In a burst, thousands of schedules with one timing ask for the same next instant. */
function rememberingLast(timing: Timing): Timing {
  let last: { after: Cursor; next: Cursor | undefined } | undefined;
  return (after) => {
    if (last?.after.at !== after.at || last.after.wall !== after.wall) last = { after, next: timing(after) };
    return last.next;
  };
}

function bounded(timing: Timing, { startAt, endAt }: TimingFields): Timing {
  const beforeStart = { at: startAt ? Date.parse(startAt) - 1 : -1 };
  const end = endAt ? Date.parse(endAt) : LAST_INSTANT;
  return (after) => {
    const next = timing(after.at < beforeStart.at ? beforeStart : after);
    return next && next.at <= end ? next : undefined;
  };
}
