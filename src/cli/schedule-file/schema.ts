import { z } from 'zod';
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
  schedules: z.array(z.unknown()),
});
