import { z } from 'zod';
import { httpUrl, signingSecretField } from '../actions/http/schema.ts';
import { urlField } from '../actions/url.ts';
import { DAY, SECOND } from '../model/duration.ts';
import { duration } from '../model/fields.ts';
import { channelFields, repeatField } from '../scheduler/alert-rules.ts';

/** An instance's settings for alerts. Its channels are for all schedules. */
export const alertSettingsSchema = z
  .strictObject({
    ...channelFields,
    secret: signingSecretField.optional(),
    repeat: repeatField.default('1d'),
    smtpUrl: urlField(['smtp', 'smtps']).optional(),
    from: z.string().min(3).optional(),
    /** Where people reach the dashboard, for the links in notices. */
    publicUrl: httpUrl.optional(),
    heartbeatUrl: httpUrl.optional(),
    heartbeatInterval: duration(SECOND, DAY).default('1m'),
  })
  .refine(({ mail, smtpUrl }) => mail === undefined || smtpUrl !== undefined, {
    path: ['smtpUrl'],
    error: 'is required to send mail',
  });

export type AlertSettings = z.output<typeof alertSettingsSchema>;
export type AlertSettingsInput = z.input<typeof alertSettingsSchema>;
