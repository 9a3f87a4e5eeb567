import { hash } from 'node:crypto';
import {
  BUILT_IN_CALENDARS,
  type BuiltInCalendar,
  type CalendarDefinition,
  isBuiltIn,
  WEEKDAYS,
} from '../../model/calendar.ts';
import { suggest } from '../../model/check.ts';
import { findCycle } from '../../model/cycle.ts';
import { Refusal, refuseFields } from '../../model/refusal.ts';
import { listOf, type TimingFields } from '../../model/schedule.ts';
import { holidayOn } from './built-in.ts';
import { dayOfDate, weekdayOf } from './days.ts';

export const WEEKEND = 'the weekend';

export interface Calendar {
  /** The reason why a day is closed. Undefined for an open day. */
  whyClosed(day: number): string | undefined;
  /** The last day that the calendar covers. */
  through: number;
}

/** One version of a user-defined calendar. `versions` pins each user-defined calendar that it includes. */
export interface CalendarRules extends CalendarDefinition {
  versions: Record<string, string>;
}

// A version is a hash of a calendar's rules, so it always means the same in every process. Timings therefore stay pure.
const known = new Map<string, { rules: CalendarRules; calendar?: Calendar }>();

/** Makes rules known to this process, and returns their version. */
export function learnCalendar(rules: CalendarRules): string {
  const version = hash('sha256', JSON.stringify(rules)).slice(0, 12);
  if (!known.has(version)) known.set(version, { rules });
  return version;
}

export function knowsCalendar(version: string): boolean {
  return known.has(version);
}

/** Computes the rules and version of user-defined calendars. They may include only each other and built-in ones. */
export function versionCalendars(
  definitions: Map<string, CalendarDefinition>,
  pathOf: (name: string) => string,
): Map<string, { rules: CalendarRules; version: string }> {
  const ownIn = (name: string): string[] =>
    listOf(definitions.get(name)?.include).filter((each) => !isBuiltIn(each));
  const cycle = findCycle([...definitions.keys()], ownIn);
  if (cycle)
    throw refuseFields([
      { field: pathOf(cycle[0]!), message: `makes a cycle: ${cycle.slice(0, 20).join(' includes ')}` },
    ]);

  const found = new Map<string, { rules: CalendarRules; version: string }>();
  const versionOf = (name: string, includer: string): string => {
    const definition = definitions.get(name);
    if (!definition)
      throw refuseFields([
        { field: pathOf(includer), message: noSuchCalendar(name, [...definitions.keys()]) },
      ]);
    if (!found.has(name)) {
      const rules = {
        ...definition,
        versions: Object.fromEntries(ownIn(name).map((each) => [each, versionOf(each, name)])),
      };
      found.set(name, { rules, version: learnCalendar(rules) });
    }
    return found.get(name)!.version;
  };
  for (const name of definitions.keys()) versionOf(name, name);
  return found;
}

export function noSuchCalendar(name: string, own: string[]): string {
  return `there is no calendar named "${name}"; ${suggest(name, [...BUILT_IN_CALENDARS, ...own.slice(0, 50)])}`;
}

/** A day is open only if it is open in all of a timing's calendars. */
export function calendarOf({
  calendar,
  calendarVersions = {},
}: Pick<TimingFields, 'calendar' | 'calendarVersions'>): Calendar {
  const all = listOf(calendar).map((name) => (isBuiltIn(name) ? builtIn(name) : own(name, calendarVersions)));
  return {
    whyClosed(day) {
      const reasons = all.map((each) => each.whyClosed(day));
      return reasons.find((reason) => reason && reason !== WEEKEND) ?? reasons.find(Boolean);
    },
    through: Math.min(...all.map(({ through }) => through)),
  };
}

function builtIn(name: BuiltInCalendar): Calendar {
  return {
    whyClosed: (day) => holidayOn(name, day) ?? (weekdayOf(day) % 6 === 0 ? WEEKEND : undefined),
    through: Infinity,
  };
}

function own(name: string, versions: Record<string, string>): Calendar {
  const entry = Object.hasOwn(versions, name) ? known.get(versions[name]!) : undefined;
  if (!entry) throw new Refusal('invalid', noSuchCalendar(name, []));
  return (entry.calendar ??= build(entry.rules));
}

function build({ include, versions, closed = [], open = [], weekend, through }: CalendarRules): Calendar {
  const included = calendarOf({ calendar: include, calendarVersions: versions });
  const closedDays = new Map(
    closed.map((each) =>
      typeof each === 'string' ? [dayOfDate(each), 'a listed day'] : [dayOfDate(each.date), each.name],
    ),
  );
  const openDays = new Set(open.map(dayOfDate));
  // By default, a calendar that includes others uses their weekends and adds none of its own.
  const weekendDays = (weekend ?? (listOf(include).length > 0 ? [] : (['SAT', 'SUN'] as const))).map((name) =>
    WEEKDAYS.indexOf(name),
  );
  // One calendar may be included along many paths, so each day's answer is cached.
  const reasons = new Map<number, string | undefined>();
  const reasonFor = (day: number): string | undefined =>
    closedDays.get(day) ??
    included.whyClosed(day) ??
    (weekendDays.includes(weekdayOf(day)) ? WEEKEND : undefined);
  return {
    whyClosed(day) {
      if (!reasons.has(day)) reasons.set(day, openDays.has(day) ? undefined : reasonFor(day));
      return reasons.get(day);
    },
    through: Math.min(through ? dayOfDate(through) : Infinity, included.through),
  };
}
