import { DAY } from '../model/duration.ts';
import { toIso } from '../model/iso.ts';
import type { TimingFields } from '../model/schedule.ts';
import { WEEKEND } from './calendars/calendar.ts';
import { dateOfDay, dayOfWall } from './calendars/days.ts';
import { describeTiming } from './describe.ts';
import { businessDaysOf, nextInstants, timingOf } from './timing.ts';
import { zoneNamed } from './zone.ts';

const MOST_CLOSED = 1000;
/** In days: how far beyond each end of the preview to look for closed days that roll into it. */
const LOOK_PAST = 31;

/** A day on which a timing would have fired, but for its calendar. */
export interface ClosedDay {
  date: string;
  reason: string;
  /** The date to which the day's occurrences move. Absent if they are skipped. */
  movedTo?: string;
}

export interface Preview {
  description: string;
  times: string[];
  /** With a calendar: the closed days that rolled to one of `times`, and the holidays skipped between those times. */
  closed?: ClosedDay[];
  /** The last date that its calendar covers. Any time after that would be missed. */
  through?: string;
}

export function previewOf(fields: TimingFields, after: number, count: number): Preview {
  const instants = nextInstants(timingOf(fields), after, count);
  const preview = { description: describeTiming(fields), times: instants.map(toIso) };
  const days = businessDaysOf(fields);
  if (!days || instants.length === 0) return preview;

  const dayOf = (instant: number): number => dayOfWall(zoneNamed(fields.timezone).wallAt(instant));
  const landings = new Set(instants.map(dayOf));
  const [first, last] = [
    dayOf(Math.max(after, fields.startAt ? Date.parse(fields.startAt) : 0)),
    dayOf(instants.at(-1)!),
  ];
  const closed: ClosedDay[] = [];
  for (
    let day = days.nominalDayFrom(first - LOOK_PAST);
    day <= last + LOOK_PAST;
    day = days.nominalDayFrom(day + 1)
  ) {
    const reason = days.calendar.whyClosed(day);
    const landing = reason && days.landingOf(day);
    // With `businessDay`, a holiday matters only if it is among the days that are counted to reach a time.
    const isCounted = fields.businessDay === undefined || [-1, 1].some((step) => isNear(landings, day, step));
    const isSkipped =
      reason && reason !== WEEKEND && landing === undefined && first <= day && day <= last + 4 && isCounted;
    if (typeof landing === 'number' && landings.has(landing))
      closed.push({ date: dateOfDay(day), reason: reason!, movedTo: dateOfDay(landing) });
    else if (isSkipped && (day <= last || fields.businessDay !== undefined))
      closed.push({ date: dateOfDay(day), reason });
    if (closed.length === MOST_CLOSED) break;
  }
  return { ...preview, closed, through: Number.isFinite(days.through) ? dateOfDay(days.through) : undefined };
}

/** Whether one of `days` is in the same month as `day`, and up to four days after it (`step` 1) or before it (-1). */
function isNear(days: Set<number>, day: number, step: number): boolean {
  const monthOf = (each: number): string => dateOfDay(each).slice(0, 7);
  return [1, 2, 3, 4].some(
    (distance) => days.has(day + step * distance) && monthOf(day + step * distance) === monthOf(day),
  );
}

/** Such as "25 Dec is closed: Christmas Day". */
export function closedInWords({ date, reason, movedTo }: ClosedDay): string {
  const short = (text: string): string => new Date(text).toUTCString().slice(5, 11).replace(/^0/, '');
  return `${short(date)} is closed: ${reason}${movedTo ? `. It moves to ${short(movedTo)}` : ''}`;
}

/** For each of a preview's times, the closed days to show with it: days that moved to it, or were skipped near it. */
export function closedBefore({ times, closed = [] }: Preview, timezone: string): ClosedDay[][] {
  const dates = times.map((time) =>
    toIso(Math.floor(zoneNamed(timezone).wallAt(Date.parse(time)) / DAY) * DAY).slice(0, 10),
  );
  const lists = times.map((): ClosedDay[] => []);
  for (const each of closed) {
    const date = each.movedTo ?? each.date;
    const inMonth = dates.findLastIndex((other) => other < date && other.slice(0, 7) === date.slice(0, 7));
    const next = dates.findIndex((other) => other >= date);
    const isMonthsLast = !each.movedTo && inMonth >= 0 && dates[next]?.slice(0, 7) !== date.slice(0, 7);
    lists.at(isMonthsLast ? inMonth : next)!.push(each);
  }
  return lists;
}
