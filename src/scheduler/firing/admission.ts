import type { Target } from '../../actions/target.ts';
import { SECOND } from '../../model/duration.ts';

/*
 * The admission policy: how much an instance loads, claims and starts, and what waits for a burst to end.
 *
 * Every function here is pure. It is given the instance's load, and `now` from a monotonic clock. The principle is to
 * claim only what can start at once: a grant goes stale in seconds, while a ticket can wait for its whole window.
 */

/** The due tickets for one target. */
export interface Lane {
  /** Absent for tickets that only record a verdict, which need no room. */
  target: Target | undefined;
  due: number;
  /** How many occurrences for this target are being claimed, or are granted and unfinished. */
  occupied: number;
  /** When the lane's first ticket was taken, and how many have ended since. A lane lasts until it is empty and idle. */
  beganAt: number | undefined;
  ended: number;
}

export interface Load {
  /** How many more occurrences may be claimed before any has to end. */
  free: number;
  /** Tickets that are not due yet. */
  early: number;
  /** The lanes that have due tickets, in the order of their turns. */
  lanes: { readonly size: number; values(): Iterable<Lane> };
  /** Whether a claim is on its way to Redis. */
  claiming: boolean;
  /** When the last claim was made, the process's idle time then, and how many of its actions are slow to start. */
  lastClaim: { at: number; idle: number; slowStarts: number };
  /** How many grants have yet to start, and when the oldest of those was given. */
  unstarted: { count: number; since: number };
  /** How many actions run, and how many connections were opened beforehand for this burst. */
  running: number;
  spares: number;
  beat: Beat;
  /** The total time for which the event loop has been idle. */
  idle: number;
}

export interface Beat {
  at: number;
  /** The process's idle time when the beat began. */
  idle: number;
  started: number;
  /** By how many starts the earlier beats were ahead of `LEAST_PACE`. */
  ahead: number;
  /** How many actions may run at once. */
  width: number;
}

export const CLAIM_SIZE = 500;
/**
 * While more than `crowd` occurrences could start, a claim takes only `most` verdicts. Recording a miss costs Redis as
 * much as a start, so an equal share would make the waiting starts miss too, and an overload would feed itself.
 */
const VERDICTS = { crowd: 50, most: 25 };
/** While a grant has waited this long to start, no more are claimed: they would only go stale behind it. */
const MOST_LAG = 200;
/** A target may fill at most nine tenths of the room that the others leave. */
const TARGET_SHARE = 9;
/** A claim may take `least` slow starts, or twice the last claim's number if that claim was within `keepingUp` ms. */
const SLOW_STARTS = { least: 8, keepingUp: 40 };
/** An action that ends makes room for another, which can reuse its connection. Only a new beat widens a burst. */
const BEAT = { length: 20, withSpares: 2, idleShare: 0.2 };
/** By how much a beat widens a burst. A handshake takes the instance a millisecond or two. */
const STEP = { plain: 64, handshakes: 32, handshakesWhenBusy: 8 };
/** The slowest acceptable rate, in starts a millisecond. Quick beats earn up to `mostAhead` starts of credit. */
const LEAST_PACE = { rate: 3.2, mostAhead: 1000 };
/**
 * With more lanes than this, lanes that need a handshake join this many at a time. If they all took turns at once, a
 * round of handshakes would outlast an idle connection, and every request would need a handshake of its own.
 */
const MANY_LANES = 64;
const NEW_BURST_AFTER = 500;
/** Actions get ready this long before their instant, once its tickets have had time to be loaded. */
const PREPARATION = { before: 6400, gathering: 200 };
/**
 * A target that may throttle first gets only `starts` actions. The rest follow once those end, or after `length` ms.
 */
export const TRIAL = { starts: 24, length: 250 };
const MOST_TICKETS = 150_000;
/**
 * `idle` is long enough to load 100,000 tickets, or to connect to 1,000 origins. In a burst, only what is nearly due is
 * planned.
 */
const LOOKAHEAD = { idle: 7 * SECOND, inBurst: 300 };

/** How long each chore may be put off for a burst. A crash meanwhile leaves the unsettled outcomes `lost`. */
const MOST_DEFERRED = {
  settling: 2.5 * SECOND,
  sweeping: 5 * SECOND,
  trimming: 10 * SECOND,
  checking: 10 * SECOND,
};
export type Chore = keyof typeof MOST_DEFERRED;

/** How many more of a lane's tickets fit, when `free` places are left on the instance. */
export function roomFor({ target, occupied }: Lane, free: number): number {
  if (!target) return Infinity;
  // Each ticket that is taken also shrinks the room that the share is counted from.
  const share = Math.ceil((TARGET_SHARE * free - occupied) / (TARGET_SHARE + 1));
  return Math.max(Math.min(target.most - occupied, share), 0);
}

/** Whether to take another batch from BullMQ. Tickets that wait for room do not count, or they would block the rest. */
export function mayLoad({ early, lanes, free }: Load): boolean {
  let tickets = early;
  for (const lane of lanes.values()) if (roomFor(lane, free) > 0) tickets += lane.due;
  return tickets < MOST_TICKETS;
}

/** Whether the earlier grants are starting promptly enough to ask for more. */
export function mayClaim({ unstarted: { count, since } }: Load, now: number): boolean {
  return count === 0 || (count < CLAIM_SIZE && now - since < MOST_LAG);
}

/** How many tickets the next claim takes from each lane whose turn it is. Targets share a claim equally. */
export function nextClaim(load: Load, now: number): Map<Lane, number> {
  const turns = new Map<Lane, number>();
  if (!mayClaim(load, now)) return turns;
  const { lanes, lastClaim, unstarted } = load;
  const share = Math.ceil(CLAIM_SIZE / lanes.size);
  const earned = now - lastClaim.at < SLOW_STARTS.keepingUp ? 2 * lastClaim.slowStarts : 0;
  let [left, free, slowLeft] = [CLAIM_SIZE, load.free, Math.max(earned, SLOW_STARTS.least)];
  const isMany = lanes.size > MANY_LANES;
  const isBusy = isMany && load.idle - lastClaim.idle < 1 && load.running >= load.spares;
  let mayJoin = isMany ? MANY_LANES - unstarted.count : Infinity;

  for (const lane of lanes.values()) {
    if (left <= 0) break;
    const connects = lane.target?.slowToConnect;
    if (connects && lane.beganAt === undefined && --mayJoin < 0) {
      if (unstarted.count >= MANY_LANES) break;
      continue;
    }
    const slow = lane.target?.slowToStart;
    // The lane gets no turn, and so keeps its place at the front.
    if (slow && slowLeft === 0) continue;
    const count = Math.min(
      lane.due,
      share,
      !lane.target && hasCrowd(load, lane.due + VERDICTS.crowd) ? VERDICTS.most : Infinity,
      roomFor(lane, free),
      roomInTrial(lane, now),
      slow ? slowLeft : Infinity,
      // A second connection costs a handshake. That is not worth it while others wait to join, or time is short.
      connects && (mayJoin < 0 || isBusy) ? Math.max(1 - lane.occupied, 0) : Infinity,
    );
    turns.set(lane, count);
    left -= count;
    if (lane.target) free -= count;
    if (slow) slowLeft -= count;
  }
  return turns;
}

function roomInTrial({ target, occupied, beganAt, ended }: Lane, now: number): number {
  const isOnTrial = target?.mayThrottle && ended < TRIAL.starts && now - (beganAt ?? now) < TRIAL.length;
  return isOnTrial ? Math.max(TRIAL.starts - occupied, 0) : Infinity;
}

/** The current beat, or a new one if that is over. An action may start while fewer run than its width. */
export function beatAt(load: Load, now: number, target: Target | undefined): Beat {
  const { beat, idle, running } = load;
  if (now < nextBeatAt(load)) return beat;
  const length = now - beat.at;
  if (length > NEW_BURST_AFTER) return { at: now, idle, started: 0, ahead: 0, width: running + STEP.plain };
  const ahead = Math.min(beat.ahead + beat.started - length * LEAST_PACE.rate, LEAST_PACE.mostAhead);
  const step = stepFor({
    isBehind: ahead <= 0,
    hadTime: idle - beat.idle > BEAT.idleShare * length,
    needsHandshakes: target?.slowToConnect === true && !hasSpares(load),
  });
  const width = Math.min(Math.max(beat.width, running + step), hasSpares(load) ? load.spares : Infinity);
  return { at: now, idle, started: 0, ahead: Math.max(ahead, 0), width };
}

/**
 * How much to widen a burst. Handshakes delay a receiver's answers, which leaves the instance idle. So when handshakes
 * are needed, idle time alone is no reason to widen.
 */
function stepFor({
  isBehind,
  hadTime,
  needsHandshakes,
}: Record<'isBehind' | 'hadTime' | 'needsHandshakes', boolean>): number {
  if (!needsHandshakes) return isBehind || hadTime ? STEP.plain : 0;
  if (!isBehind) return 0;
  return hadTime ? STEP.handshakes : STEP.handshakesWhenBusy;
}

/** New connections are paced, for the receiver's sake. Spares are open already, so their beats are much shorter. */
export function nextBeatAt(load: Load): number {
  return load.beat.at + (hasSpares(load) ? BEAT.withSpares : BEAT.length);
}

function hasSpares({ beat, spares }: Load): boolean {
  return beat.width < spares;
}

/** How long to wait before getting ready for an instant that is `dueIn` away. Nothing if it is too late for that. */
export function preparationDelay(dueIn: number): number | undefined {
  return dueIn < SECOND ? undefined : Math.max(dueIn - PREPARATION.before, PREPARATION.gathering);
}

/** Whether a burst is under way. Chores wait during a burst, because people notice how late its last action starts. */
export function inBurst({ claiming, unstarted, lanes, free }: Load): boolean {
  if (claiming || unstarted.count > 0) return true;
  for (const lane of lanes.values()) if (roomFor(lane, free) > 0) return true;
  return false;
}

/** Whether more than `size` occurrences could start now. A catch-up makes no run while that is so. */
export function hasCrowd({ unstarted, lanes, free }: Load, size: number): boolean {
  let count = unstarted.count;
  for (const lane of lanes.values()) count += Math.min(lane.due, roomFor(lane, free));
  return count > size;
}

export function lookahead(load: Load): number {
  return inBurst(load) ? LOOKAHEAD.inBurst : LOOKAHEAD.idle;
}

/**
 * Whether a chore that has been due `since` some time must keep waiting for a burst. A chore never waits longer than
 * its bound in `MOST_DEFERRED`. It does not wait at all if that could make it late for `neededBy`.
 */
export function defers(load: Load, now: number, chore: Chore, since: number, neededBy = Infinity): boolean {
  const most = MOST_DEFERRED[chore];
  return now - since < most && neededBy - now >= most && inBurst(load);
}
