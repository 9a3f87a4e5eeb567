import ICAL from 'ical.js';
import type { CalendarDefinition } from '../../model/calendar.ts';
import { LIMITS } from '../../model/limits.ts';
import { messageOf, Refusal } from '../../model/refusal.ts';
import { amount } from '../../model/words.ts';
import { dateOfDay, dayOn } from '../../timing/calendars/days.ts';
import { readText } from '../read-text.ts';

const LAST_YEAR = 2199;

type Closed = { date: string; name: string }[];

/** Adds an iCalendar file's days to a calendar. A calendar with no `through` ends with the file's last year. */
export async function withFile(calendar: CalendarDefinition, path: string): Promise<CalendarDefinition> {
  // Read leniently: old exports fold lines in the middle of a character, and a bad byte can harm only a name.
  const text = await readText(path, { lenient: true });
  try {
    const { closed, through } = closedIn(text, calendar.through);
    return { ...calendar, closed: [...closed, ...(calendar.closed ?? [])], through };
  } catch (error) {
    throw new Refusal(
      'invalid',
      `${path}: ${error instanceof Refusal ? '' : 'this is not an iCalendar file: '}${messageOf(error)}`,
    );
  }
}

export function closedIn(text: string, given?: string): { closed: Closed; through?: string } {
  const events = eventsIn(text);
  if (events.length === 0) throw refuse('it has no event');
  // Endless rules are left out here, since they do not show how far ahead the file's other holidays are listed.
  const listed = events
    .filter((event) => !repeatsForEver(event))
    .flatMap((event) => [...spansOf(event, LAST_YEAR)]);
  const lastYear = listed.length > 0 ? listed.reduce((last, { year }) => Math.max(last, year), 0) : undefined;
  const through = given ?? (lastYear && `${Math.min(lastYear, LAST_YEAR)}-12-31`);
  const endless = events
    .filter(repeatsForEver)
    .flatMap((event) => [...spansOf(event, through ? Number.parseInt(through, 10) : LAST_YEAR)]);

  const names = new Map<number, string>();
  for (const { first, end, name } of [...listed, ...endless]) {
    for (let day = Math.max(first, 0); day < Math.min(end, dayOn(LAST_YEAR + 1, 1, 1)); day++)
      if (!names.has(day)) names.set(day, name);
    if (names.size > LIMITS.calendarDays) throw tooMany();
  }
  const closed = [...names]
    .toSorted(([a], [b]) => a - b)
    .map(([day, name]) => ({ date: dateOfDay(day), name }));
  return { closed, through: through || undefined };
}

function eventsIn(text: string): ICAL.Event[] {
  if (!/^\s*BEGIN:VCALENDAR/i.test(text)) throw new Error('it does not begin with BEGIN:VCALENDAR');
  // Trim line ends: ical.js skips an event with a space after BEGIN:VEVENT. A space before a fold is text, and stays.
  const lines = text.trim().split(/\r\n?|\n/);
  const tidy = lines.map((line, index) => (/^[ \t]/.test(lines[index + 1] ?? '') ? line : line.trimEnd()));
  const parsed = ICAL.parse(tidy.join('\n')) as unknown[][];
  // A file with several calendars parses as a list of them.
  const roots = (typeof parsed[0] === 'string' ? [parsed] : parsed).map((each) => new ICAL.Component(each));
  const all = roots.flatMap((root) => root.getAllSubcomponents('vevent'));
  const exceptions = all.filter((each) => each.hasProperty('recurrence-id'));
  const uidOf = (event: ICAL.Component): unknown => event.getFirstPropertyValue('uid');
  const series = new Set(all.filter((each) => each.hasProperty('rrule')).map(uidOf));
  return all
    .filter((each) => !each.hasProperty('recurrence-id') || !series.has(uidOf(each)))
    .map(
      (each) =>
        new ICAL.Event(each, {
          exceptions: each.hasProperty('rrule')
            ? exceptions.filter((other) => uidOf(other) === uidOf(each))
            : [],
        }),
    )
    .filter(isClosure);
}

/** Google's holiday calendars also have days such as Halloween, which they describe as observances. */
function isClosure({ component, description }: ICAL.Event): boolean {
  const isCancelled = /^cancelled$/i.test(String(component.getFirstPropertyValue('status')));
  return !isCancelled && !/^Observance\b/i.test(description ?? '');
}

function rulesOf({ component }: ICAL.Event): ICAL.Recur[] {
  return component.getAllProperties('rrule').map((rule) => rule.getFirstValue() as ICAL.Recur);
}

function repeatsForEver(event: ICAL.Event): boolean {
  return rulesOf(event).some((rule) => !rule.isFinite());
}

function* spansOf(
  event: ICAL.Event,
  lastYear: number,
): Generator<{ first: number; end: number; year: number; name: string }> {
  const title = `the event "${event.summary ?? event.uid}"`;
  if (!event.startDate) throw refuse(`${title} has no DTSTART`);
  // ical.js would search for ever for a day that such a rule never matches.
  const isPlain = ({ freq, parts }: ICAL.Recur): boolean =>
    /^(YEAR|MONTH|WEEK)LY$/.test(freq) || (freq === 'DAILY' && Object.keys(parts).length === 0);
  if (!rulesOf(event).every(isPlain))
    throw refuse(`${title} repeats by a rule that is not one for whole days`);

  const starts = event.iterator();
  for (let count = 0, next = starts.next(); next && next.year <= lastYear; next = starts.next()) {
    if (++count > LIMITS.calendarDays) throw tooMany();
    const { item, startDate, endDate } = event.getOccurrenceDetails(next);
    if (!isClosure(item)) continue;
    const [first, end] = [startDate, endDate].map(({ year, month, day }) => dayOn(year, month, day)) as [
      number,
      number,
    ];
    // Outlook writes a whole day as midnight to midnight in the calendar's own zone.
    const isWholeDays =
      startDate.isDate ||
      (end > first && [startDate, endDate].every(({ hour, minute }) => hour + minute === 0));
    if (!isWholeDays)
      throw refuse(
        `${title} on ${dateOfDay(first)} has a time of day, so it is not clear that it closes the day; make it an all-day event, or take it out`,
      );
    yield {
      first,
      end: Math.max(end, first + 1),
      year: startDate.year,
      name: item.summary?.trim().slice(0, 200) || 'a listed day',
    };
  }
}

function tooMany(): Refusal {
  return refuse(
    `it closes more than ${amount(LIMITS.calendarDays, 'day')}; give the calendar a "through", or use "weekend" for weekly days`,
  );
}

function refuse(cause: string): Refusal {
  return new Refusal('invalid', cause);
}
