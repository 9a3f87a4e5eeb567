import { LRUCache } from 'lru-cache';
import { DAY } from '../model/duration.ts';
import { Refusal } from '../model/refusal.ts';
import type { Cursor } from '../model/schedule.ts';
import { parseCron } from './cron-expression.ts';
import { type WallClockMatcher, wallClockMatcher } from './wall-clock.ts';
import type { Zone } from './zone.ts';

/** Gives the first instant later than a cursor, or nothing when the timing has ended. */
export type Timing = (after: Cursor) => Cursor | undefined;

interface ReadCron {
  match: WallClockMatcher;
  fixedTime: boolean;
  /** The expression matches only one time of day. */
  onceADay: boolean;
}

const known = new LRUCache<string, ReadCron>({
  max: 10_000,
  memoMethod(expression): ReadCron {
    const cron = parseCron(expression);
    const match = wallClockMatcher(cron);
    if (match(DAY) === undefined)
      throw new Refusal('invalid', `"${expression}" can never fire: no date has that day in that month`);
    const onceADay = [cron.second, cron.minute, cron.hour].every(({ values }) => values.length === 1);
    return { match, fixedTime: cron.fixedTime, onceADay };
  },
});

/** Refuses an expression that is not valid, or that can never fire. */
export function readCron(expression: string): ReadCron {
  return known.memo(expression);
}

export function cronTiming(expression: string, zone: Zone): Timing {
  const read = readCron(expression);
  return (read.fixedTime ? fixedTime : realTime)(read.match, zone);
}

/** Each matching wall-clock time fires once, when the clocks first reach it. */
export function fixedTime(match: WallClockMatcher, zone: Zone): Timing {
  return (after) => {
    // The cursor stores its wall time, so that an instance with different zone data cannot fire that wall time again.
    let wall = match(Math.max(zone.wallAt(after.at), after.wall ?? -Infinity));
    for (; wall !== undefined; wall = match(wall)) {
      const at = zone.firstReach(wall);
      if (at > after.at) return { at, wall };
    }
    return undefined;
  };
}

/** Every instant whose wall-clock time matches fires, in a repeated hour too. */
function realTime(match: WallClockMatcher, zone: Zone): Timing {
  return (after) => {
    for (let from = after.at + 1; ;) {
      const offset = zone.offsetAt(from);
      const wall = match(from + offset - 1);
      if (wall === undefined) return undefined;
      const change = zone.changeBetween(from, wall - offset);
      if (change === undefined) return { at: wall - offset };
      from = change;
    }
  };
}
