import { DAY } from '../../model/duration.ts';
import type { Roll } from '../../model/calendar.ts';
import type { Cursor, TimingFields } from '../../model/schedule.ts';
import type { Timing } from '../cron.ts';
import { LAST_INSTANT } from '../instant.ts';
import { type Zone, zoneNamed } from '../zone.ts';
import { type Calendar, calendarOf } from './calendar.ts';
import { dayOfWall, monthAround } from './days.ts';

/** In days. An occurrence that would have to roll further is left out. */
const FURTHEST_ROLL = 366;
const LAST_DAY = dayOfWall(LAST_INSTANT);

/** Applies a calendar to a timing. The days on which the timing would fire without a calendar are its nominal days. */
export class BusinessDays {
  readonly calendar: Calendar;
  readonly #nominal: Timing;
  readonly #zone: Zone;
  readonly #roll: Roll;
  readonly #places: number[] | undefined;

  constructor(nominal: Timing, fields: TimingFields) {
    this.calendar = calendarOf(fields);
    this.#nominal = nominal;
    this.#zone = zoneNamed(fields.timezone);
    this.#roll = fields.roll ?? 'skip';
    this.#places = fields.businessDay === undefined ? undefined : [fields.businessDay].flat();
  }

  readonly timing: Timing = (after) => {
    const from = this.#dayOf(after);
    // Rolling keeps days in order, so the first nominal day that yields an instant after `after` gives the answer.
    for (
      let day = this.nominalDayFrom(this.#earliestFor(from));
      day <= LAST_DAY;
      day = this.nominalDayFrom(day + 1)
    ) {
      const landing = this.landingOf(day);
      const first = landing !== undefined && landing >= from && this.#firstOn(landing, day, after);
      if (first) return first;
    }
    return undefined;
  };

  /** The day on which a nominal day's occurrences happen, after any roll. Undefined if they are skipped. */
  landingOf(day: number): number | undefined {
    if (this.#isOpen(day)) return this.placesOf(day)?.length === 0 ? undefined : day;
    if (this.#roll === 'skip') return undefined;
    const step = this.#roll.endsWith('following') ? 1 : -1;
    const landing = this.#nearestOpen(day, step);
    const [first, last] = monthAround(day);
    const leavesMonth = landing === undefined || landing < first || landing > last;
    return this.#roll.startsWith('modified') && leavesMonth ? this.#nearestOpen(day, -step) : landing;
  }

  /** Which of the timing's `businessDay` numbers an open day matches. Undefined if the timing has no `businessDay`. */
  placesOf(day: number): number[] | undefined {
    if (!this.#places) return undefined;
    const [first, last] = monthAround(day);
    let [fromStart, fromEnd] = [0, 0];
    for (let other = first; other <= last; other++) {
      if (!this.#isOpen(other)) continue;
      if (other <= day) fromStart++;
      if (other >= day) fromEnd--;
    }
    return this.#places.filter((place) => place === fromStart || place === fromEnd);
  }

  /** The first nominal day on or after `day`, or Infinity. */
  nominalDayFrom(day: number): number {
    return dayOfWall(this.#wallAfter(day * DAY - 1));
  }

  /** An instant's nominal day: its own day if that is a nominal day, or else the closed day from which it rolled. */
  nominalDayOf(instant: number): number {
    const landing = this.#dayOf({ at: instant });
    if (this.nominalDayFrom(landing) === landing) return landing;
    for (
      let day = this.nominalDayFrom(this.#earliestFor(landing));
      (this.landingOf(day) ?? Infinity) <= landing;
    ) {
      if (this.landingOf(day) === landing) return day;
      day = this.nominalDayFrom(day + 1);
    }
    return landing;
  }

  /** The last day whose occurrences are certain. Counting from a month's end needs the calendar to cover that month. */
  get through(): number {
    const { through } = this.calendar;
    const needsWholeMonths = Number.isFinite(through) && this.#places?.some((place) => place < 0);
    return needsWholeMonths ? monthAround(through + 1)[0] - 1 : through;
  }

  #dayOf({ at }: Cursor): number {
    return dayOfWall(this.#zone.wallAt(Math.max(at, -DAY)));
  }

  #isOpen(day: number): boolean {
    return this.calendar.whyClosed(day) === undefined;
  }

  #nearestOpen(day: number, step: number): number | undefined {
    for (let distance = 1; distance <= FURTHEST_ROLL; distance++)
      if (this.#isOpen(day + distance * step)) return day + distance * step;
    return undefined;
  }

  /** The earliest nominal day that can land on `day` or later. */
  #earliestFor(day: number): number {
    return this.#roll === 'skip' ? day : (this.#nearestOpen(day, -1) ?? day - FURTHEST_ROLL - 1) + 1;
  }

  /** The first instant later than `after` on an open day, from the nominal days that land there. */
  #firstOn(landing: number, firstDay: number, after: Cursor): Cursor | undefined {
    let first: Cursor | undefined;
    for (
      let day = firstDay;
      day <= LAST_DAY && this.landingOf(day) === landing;
      day = this.nominalDayFrom(day + 1)
    ) {
      const next = day === landing ? this.#unmoved(day, after) : this.#moved(day, landing, after);
      if (next && next.at < (first?.at ?? Infinity)) first = next;
      if (this.#roll === 'skip') break;
    }
    return first;
  }

  #unmoved(day: number, after: Cursor): Cursor | undefined {
    const start = { at: this.#zone.firstReach(day * DAY) - 1, wall: day * DAY - 1 };
    const next = this.#nominal({
      at: Math.max(start.at, after.at),
      wall: Math.max(start.wall, after.wall ?? -Infinity),
    });
    return next && dayOfWall(next.wall ?? this.#zone.wallAt(next.at)) === day ? next : undefined;
  }

  /** The next instant of a nominal day that has rolled to `landing`. The instant keeps its time of day. */
  #moved(day: number, landing: number, after: Cursor): Cursor | undefined {
    const shift = (landing - day) * DAY;
    const passed = Math.max(this.#zone.wallAt(after.at), after.wall ?? -Infinity) - shift;
    for (
      let wall = this.#wallAfter(Math.max(passed, day * DAY - 1));
      dayOfWall(wall) === day;
      wall = this.#wallAfter(wall)
    ) {
      const at = this.#zone.firstReach(wall + shift);
      if (at > after.at) return { at, wall: wall + shift };
    }
    return undefined;
  }

  /** The first nominal wall-clock time that is later than `wall`, or Infinity. */
  #wallAfter(wall: number): number {
    for (
      let next = this.#nominal({ at: this.#zone.firstReach(wall) - 1, wall });
      next;
      next = this.#nominal(next)
    ) {
      const own = next.wall ?? this.#zone.wallAt(next.at);
      if (own > wall) return own;
    }
    return Infinity;
  }
}
