import { isBuiltIn } from '../../model/calendar.ts';
import { refuseFields } from '../../model/refusal.ts';
import { listOf, type TimingFields } from '../../model/schedule.ts';
import { timingOf } from '../timing.ts';
import { noSuchCalendar } from './calendar.ts';

/** The search for a repeating timing's first instant starts here, which is quicker than starting in 1970. */
const SINCE = { at: Date.UTC(2020, 0) };

/** Adds to a timing the versions of the user-defined calendars that it names. `field` is the path for errors. */
export function withVersions<Fields extends TimingFields>(
  fields: Fields,
  versions: Map<string, string>,
  field: string,
): Fields {
  const own = listOf(fields.calendar).filter((name) => !isBuiltIn(name));
  if (own.length === 0) return fields;
  const unknown = own.find((name) => !versions.has(name));
  if (unknown !== undefined)
    throw refuseFields([{ field, message: noSuchCalendar(unknown, [...versions.keys()]) }]);
  return { ...fields, calendarVersions: Object.fromEntries(own.map((name) => [name, versions.get(name)!])) };
}

/** Like `withVersions`, but also refuses a timing that could never fire under those calendars. */
export function pinCalendars<Fields extends TimingFields>(
  fields: Fields,
  versions: Map<string, string>,
  field: string,
): Fields {
  const pinned = withVersions(fields, versions, field);
  const message = pinned.calendarVersions && whyNeverFires(pinned);
  if (message) throw refuseFields([{ field, message }]);
  return pinned;
}

export function whyNeverFires(fields: TimingFields): string | undefined {
  if (timingOf(fields.enabled ? fields : { ...fields, enabled: true })(fields.at ? { at: -1 } : SINCE))
    return undefined;
  const where = listOf(fields.calendar).join(' and ');
  return fields.businessDay === undefined
    ? `this timing can never fire: every day that it falls on is closed in ${where}; "roll" would move it to an open day`
    : `this timing can never fire: it falls on no day that is that business day of a month in ${where}`;
}
