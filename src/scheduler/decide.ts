import { parseDuration } from '../model/duration.ts';
import type { Verdict } from '../model/occurrence.ts';
import { type Cursor, hasBegun, type Pause } from '../model/schedule.ts';
import { alreadyRan, calendarEnded, LOST_IN_RESET, paused, tooLate } from '../model/verdicts.ts';
import type { Move } from '../store/format/move.ts';
import type { ScheduleRow } from '../store/format/schedule.ts';
import { dateOfDay } from '../timing/calendars/days.ts';
import { dateIn } from '../timing/instant.ts';
import { jitterOf } from '../timing/jitter.ts';
import { stretchOf } from '../timing/stretch.ts';
import { businessDaysOf } from '../timing/timing.ts';
import { alreadyRanOn, timingOfRow } from './already-ran.ts';

/** When an occurrence may start: from `dueAt`, until just before `closesAt`. */
export interface Window {
  dueAt: number;
  closesAt: number;
}

/** Says why nobody started an occurrence of a schedule in its window. */
export type WhyMissed = (row: ScheduleRow, window: Window) => string;

export interface Moment {
  now: number;
  resetThrough: number;
  whyMissed: WhyMissed;
}

export interface Decision extends Window {
  move: Move;
  jitter: number;
}

/** Whether a pause covers an occurrence: the occurrence's window overlaps the time of the pause. */
function covers({ since, until = Infinity }: Pause, { dueAt, closesAt }: Window): boolean {
  return dueAt < until && closesAt > since;
}

/** What becomes of the instant at a schedule's cursor: it starts, or it begins a stretch that does not. Pure. */
export function decide(row: ScheduleRow, cursor: Cursor, { now, resetThrough, whyMissed }: Moment): Decision {
  const { definition, pauses = [] } = row;
  const timing = timingOfRow(row);
  const jitter = jitterOf(definition);
  const startWithin = parseDuration(definition.startWithin);
  const next = timing(cursor);
  const dueAt = cursor.at + jitter;
  const closesAt = Math.min(dueAt + startWithin, (next?.at ?? Infinity) + jitter);
  const window = { dueAt, closesAt };

  // A stretch never reaches past what is due now.
  const moveOver = (bound: number, verdict: Verdict): Decision => {
    const stretch = stretchOf(timing, cursor, Math.min(bound, now - jitter));
    return { ...window, jitter, move: { ...stretch, verdict } };
  };

  if (dueAt <= resetThrough) return moveOver(resetThrough - jitter, LOST_IN_RESET);
  const ranOn = alreadyRanOn(row, cursor.at);
  if (ranOn) return moveOver(cursor.at, alreadyRan(ranOn));
  const pause = pauses.find((each) => hasBegun(each, Math.max(dueAt, now)) && covers(each, window));
  if (pause) return moveOver((pause.until ?? Infinity) - jitter - 1, paused(pause));
  const lastDay = businessDaysOf(definition)?.through ?? Infinity;
  if (lastDay < Infinity && dateIn(definition.timezone, cursor.at) > dateOfDay(lastDay))
    return moveOver(Infinity, calendarEnded(dateOfDay(lastDay)));
  if (closesAt > now)
    return { dueAt, closesAt, jitter, move: { from: cursor.at, through: cursor.at, count: 1, next } };

  // Every instant before the latest due instant is missed. The latest is missed too if its own window has closed.
  const closedBy = Math.min(now, ...pauses.map(({ since }) => since).filter((since) => since >= closesAt));
  const latest = stretchOf(timing, cursor, closedBy - jitter).through;
  return moveOver(
    latest + jitter + startWithin <= closedBy ? latest : latest - 1,
    tooLate(whyMissed(row, window)),
  );
}
