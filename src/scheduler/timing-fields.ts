import { z } from 'zod';
import { isBuiltIn, ROLLS } from '../model/calendar.ts';
import { DAY, SECOND } from '../model/duration.ts';
import { attempt, namesField, orDate, parsedText, word } from '../model/fields.ts';
import { toIso } from '../model/iso.ts';
import { Refusal } from '../model/refusal.ts';
import { FIELD_DEFAULTS, listOf, type TimingFields, TIMINGS } from '../model/schedule.ts';
import { whyNeverFires } from '../timing/calendars/pin.ts';
import { readCron } from '../timing/cron.ts';
import { parseInstant } from '../timing/instant.ts';
import { parseInterval } from '../timing/interval.ts';
import { zoneNamed } from '../timing/zone.ts';

export const cronField = parsedText(readCron);
export const timezoneField = parsedText(zoneNamed);
export const instantField = orDate(parsedText((text) => parseInstant(text, 'UTC')));

const intervalField = parsedText((text) => {
  const { length } = parseInterval(text);
  if (length < SECOND || length > 100 * 366 * DAY)
    throw new Refusal('invalid', `must be between 1s and 100y, not ${text}`);
});

const place = z.int().min(-31).max(31).refine(Boolean, 'counts from 1, or from -1 for the last');

/** The part of a schedule that says when it fires. */
export const timingFields = z.strictObject({
  cron: cronField.optional().describe('Five fields, six with seconds first, or a name such as @daily'),
  every: intervalField
    .optional()
    .describe('An interval, from startAt or the epoch. With startAt, d, w, mo and y follow the calendar'),
  at: instantField.optional().describe('One instant'),
  timezone: timezoneField.default(FIELD_DEFAULTS.timezone).describe('An IANA name'),
  calendar: namesField.optional().describe('It fires only on days that are open in all of these'),
  roll: word(ROLLS).optional().describe('What becomes of an occurrence on a closed day. The default is skip'),
  businessDay: z
    .union([place, z.array(place).min(1).max(31)])
    .optional()
    .describe('Keeps only the Nth open day of each month; -1 is the last'),
  startAt: instantField.optional(),
  endAt: instantField.optional(),
  enabled: z.boolean().default(FIELD_DEFAULTS.enabled),
});

export const ONCE_AN_OBJECT = {
  when: ({ value }: { value: unknown }): boolean => typeof value === 'object' && value !== null,
};

export const timingSchema = timingFields
  .superRefine(requireOneTiming, ONCE_AN_OBJECT)
  .transform(completeTiming);

export function requireOneTiming(fields: TimingFields, context: z.RefinementCtx): void {
  const given = TIMINGS.filter((key) => fields[key] !== undefined);
  if (given.length === 1) return;
  const message = `a schedule needs one of cron, every and at${given.length > 1 ? `, not ${given.join(' and ')}` : ''}`;
  context.addIssue({ code: 'custom', path: [given[1] ?? 'cron'], message });
}

/** Gives each value one spelling, in place, and refuses fields that do not go together. */
export function completeTiming<Fields extends TimingFields>(
  fields: Fields,
  context: z.RefinementCtx,
): Fields {
  const before = context.issues.length;
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  const timing: TimingFields = fields;
  timing.timezone = zoneNamed(fields.timezone).name;
  for (const key of ['at', 'startAt', 'endAt'] as const) {
    const text = fields[key];
    if (text === undefined) continue;
    timing[key] = attempt(context, [key], () =>
      toIso(parseInstant(text, fields.timezone, key === 'endAt' ? 'end' : 'start')),
    );
  }
  // An empty list lets a schedule opt out of the calendar in a file's defaults.
  if (fields.calendar?.length === 0) Object.assign(timing, { calendar: undefined, roll: undefined });

  const { every, at, startAt, endAt, calendar, roll = 'skip', businessDay } = timing;
  if (startAt && endAt && endAt < startAt) refuse('endAt', 'is before startAt');
  if (at && (at < (startAt ?? at) || at > (endAt ?? at)))
    refuse('at', 'is outside startAt and endAt, so it can never fire');
  if (every && !startAt && parseInterval(every).months)
    refuse('every', 'months and years need a startAt, which gives the day and the time');
  const needsCalendar = businessDay === undefined ? roll !== 'skip' && 'roll' : 'businessDay';
  if (!calendar && needsCalendar) refuse(needsCalendar, 'needs a calendar, such as "calendar: weekdays"');
  if (businessDay !== undefined && roll !== 'skip')
    refuse('roll', 'cannot go with businessDay, which keeps only open days');
  // A user-defined calendar can be checked only when the schedule is registered.
  const never =
    calendar &&
    context.issues.length === before &&
    listOf(calendar).every(isBuiltIn) &&
    whyNeverFires(timing);
  if (never) refuse('calendar', never);
  return fields;
}
