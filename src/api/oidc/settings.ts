import { z } from 'zod';
import { ROLES } from '../../model/access.ts';
import { parsedText, word } from '../../model/fields.ts';
import { isLoopback } from '../../model/loopback.ts';
import { Refusal } from '../../model/refusal.ts';
import { accessFields, completeAccess } from '../../scheduler/control/tokens.ts';

const text = z.string().trim().min(1);

const issuer = parsedText((given) => {
  const { protocol, hostname = '' } = URL.parse(given) ?? {};
  if (protocol !== 'https:' && !(protocol === 'http:' && isLoopback(hostname)))
    throw new Refusal('invalid', 'must be a URL that starts with https://');
});

/** A role's name, or a role with an editor's permissions. */
const access = z
  .union([word(ROLES), accessFields])
  .transform((given, context) =>
    completeAccess(typeof given === 'string' ? { role: given } : given, context),
  );

export const oidcSettingsSchema = z.strictObject({
  issuer,
  clientId: text,
  /** Absent for a public client. */
  clientSecret: text.optional(),
  /** By group. */
  roles: z
    .record(text, access)
    .refine((roles) => Object.keys(roles).length > 0, 'must name at least one group'),
  groupsClaim: text.default('groups'),
  /** The default is `openid email profile`, and `groups` if the provider offers that. */
  scope: text.optional(),
});

export type OidcSettings = z.output<typeof oidcSettingsSchema>;
export type OidcSettingsInput = z.input<typeof oidcSettingsSchema>;
