import { z } from 'zod';
import { calendarFields, ownCalendarName } from '../../model/calendar-schema.ts';
import { limitsSchema } from '../../model/limit.ts';
import { sourceField } from '../../scheduler/control/requests.ts';
import { scheduleFields } from '../../scheduler/definition.ts';

export const defaultsSchema = scheduleFields.omit({
  name: true,
  cron: true,
  every: true,
  at: true,
  action: true,
});

/** A file's top level, with its schedules as yet unchecked, since the defaults go into them first. */
export const outlineSchema = z.strictObject({
  $schema: z.string().optional(),
  source: sourceField.optional().describe("Owns these schedules; the default is the file's name"),
  defaults: defaultsSchema.optional().describe('Fields for every schedule that does not set them'),
  limits: limitsSchema
    .optional()
    .describe('Limits, by name; a schedule uses those that its limit field names'),
  calendars: z
    .record(
      ownCalendarName,
      calendarFields.extend({
        file: z
          .string()
          .min(1)
          .optional()
          .describe("An iCalendar file of closed days, relative to this file's folder"),
      }),
    )
    .optional()
    .describe('Calendars, by name; a schedule fires on the open days of those that its calendar field names'),
  schedules: z.array(z.unknown()),
});
