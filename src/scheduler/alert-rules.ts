import { z } from 'zod';
import { httpUrl } from '../actions/http/schema.ts';
import { DAY, SECOND } from '../model/duration.ts';
import { duration } from '../model/fields.ts';

/** A PagerDuty key has 32 characters. */
const routingKey = z
  .string()
  .trim()
  .refine(
    (text) =>
      /^\w{32}$|^\{\{ *secret\.[\w.-]+ *\}\}$/.test(text) ||
      (httpUrl.safeParse(text).success && /[?&]routing_key=./.test(text)),
    'must be an integration key of 32 characters, or the URL of the Events API with ?routing_key=KEY',
  );

export const repeatField = z.union([duration(SECOND, 366 * DAY), z.literal(false)]);

export const mailAddress = z
  .string()
  .max(254)
  .regex(/^[^\s@,;<>"]+@[^\s@,;<>"]+$/, 'must be a mail address');

export const channelFields = {
  webhook: httpUrl.optional().describe('Is sent each notice as signed JSON'),
  slack: httpUrl
    .optional()
    .describe("An incoming webhook of Slack, or of anything that takes Slack's format"),
  teams: httpUrl.optional().describe('The webhook of a workflow in Microsoft Teams'),
  discord: httpUrl.optional().describe('A webhook of Discord'),
  pagerduty: routingKey
    .optional()
    .describe("The integration key of a service, for PagerDuty's Events API v2"),
  mail: z.union([mailAddress, z.array(mailAddress).min(1).max(50)]).optional(),
};

/** A schedule's own settings for who is alerted, and when. */
export const alertRulesSchema = z.strictObject({
  ...channelFields,
  defaults: z.boolean().optional().describe('False leaves out the channels that are set for all schedules'),
  repeat: repeatField.optional().describe('How often to remind of what is unresolved, or false for never'),
  output: z.boolean().optional().describe('Also sends a notice of any output, as cron does'),
  after: z
    .int()
    .min(1)
    .max(10_000)
    .optional()
    .describe('The schedule turns unhealthy only after this many failures in a row, of any kind'),
});
