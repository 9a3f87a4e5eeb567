import { LRUCache } from 'lru-cache';
import { parseDuration } from '../model/duration.ts';
import type { Cursor, TimingFields } from '../model/schedule.ts';
import { cronTiming, type Timing } from './cron.ts';
import { LAST_INSTANT } from './instant.ts';
import { zoneNamed } from './zone.ts';

export type { Timing };

const timings = new LRUCache<string, Timing>({ max: 10_000 });

/** Equal for two schedules that call for the same instants in the same words. */
export function timingKey({ cron, every, at, timezone, startAt, endAt, enabled }: TimingFields): string {
  return `${cron}|${every}|${at}|${timezone}|${startAt}|${endAt}|${enabled}`;
}

export function timingOf(fields: TimingFields): Timing {
  const key = timingKey(fields);
  let timing = timings.get(key);
  if (!timing) timings.set(key, (timing = bounded(unbounded(fields), fields)));
  return timing;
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

function unbounded({ cron, every, at, timezone, startAt }: TimingFields): Timing {
  if (cron !== undefined) return cronTiming(cron, zoneNamed(timezone));
  if (every !== undefined) {
    const interval = parseDuration(every);
    const origin = startAt ? Date.parse(startAt) : 0;
    return (after) => ({ at: origin + (Math.floor((after.at - origin) / interval) + 1) * interval });
  }
  const instant = Date.parse(at!);
  return (after) => (instant > after.at ? { at: instant } : undefined);
}

function bounded(timing: Timing, { startAt, endAt, enabled }: TimingFields): Timing {
  if (!enabled) return () => undefined;
  const beforeStart = { at: startAt ? Date.parse(startAt) - 1 : -Infinity };
  const end = endAt ? Date.parse(endAt) : LAST_INSTANT;
  return (after) => {
    const next = timing(after.at < beforeStart.at ? beforeStart : after);
    return next && next.at <= end ? next : undefined;
  };
}
