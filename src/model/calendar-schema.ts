import { z } from 'zod';
import { isBuiltIn, WEEKDAYS } from './calendar.ts';
import { name, namesField, word } from './fields.ts';
import { toIso } from './iso.ts';
import { LIMITS } from './limits.ts';

/** A date with its year first, in any usual spelling. It comes out as `2027-01-05`. */
export const dateField = z.string().transform((text, context) => {
  const [, year = '', month = '', day = ''] = /^\s*(\d{4})[-/.](\d\d?)[-/.](\d\d?)\s*$/.exec(text) ?? [];
  const date = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const exists = !Number.isNaN(Date.parse(date)) && toIso(Date.parse(date)).startsWith(date);
  if (exists && date >= '1970' && date < '2200') return date;
  const cause = year
    ? 'is not a date that exists in the years 1970-2199'
    : 'is not a date with its year first, such as 2027-01-05';
  context.addIssue({ code: 'custom', message: `"${text.slice(0, 100)}" ${cause}` });
  return z.NEVER;
});

const weekday = z.preprocess(
  (value) =>
    typeof value === 'string' && /^(sun|mon|tues|wednes|thurs|fri|satur)day$/i.test(value.trim())
      ? value.trim().slice(0, 3)
      : value,
  word(WEEKDAYS),
) as z.ZodType<(typeof WEEKDAYS)[number], string>;

export const calendarFields = z.strictObject({
  include: namesField.optional().describe('Other calendars, whose closed days are also closed in this one'),
  weekend: z
    .array(weekday)
    .max(7)
    .optional()
    .describe('The default is SAT and SUN, or the weekends of the calendars that it includes'),
  closed: z
    .array(z.union([dateField, z.strictObject({ date: dateField, name: z.string().min(1).max(200) })]))
    .max(LIMITS.calendarDays)
    .optional(),
  open: z
    .array(dateField)
    .max(LIMITS.calendarDays)
    .optional()
    .describe('Days that are open, whatever else closes them'),
  through: dateField.optional().describe('The last day that it covers. Later occurrences are missed'),
});

export const ownCalendarName = name.refine((text) => !isBuiltIn(text), 'is the name of a built-in calendar');

/** By name. */
export const calendarsSchema = z
  .record(ownCalendarName, calendarFields)
  .refine(
    (all) => Object.keys(all).length <= LIMITS.calendars,
    `must have at most ${LIMITS.calendars} calendars`,
  );
