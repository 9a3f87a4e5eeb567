import type { z } from 'zod';
import { oidcSettingsSchema } from '../../api/oidc/settings.ts';
import { examine, toFieldError } from '../../model/check.ts';
import { describeFieldError, Refusal } from '../../model/refusal.ts';
import { runtimeSettingsSchema } from '../../runtime.ts';

const schema = runtimeSettingsSchema.extend({ oidc: oidcSettingsSchema.optional() });

/** The settings that come in groups, each with the option that gives it. */
const GROUPS: Record<string, Record<string, string>> = {
  alerts: {
    webhook: 'alertWebhook',
    slack: 'alertSlack',
    teams: 'alertTeams',
    discord: 'alertDiscord',
    pagerduty: 'alertPagerduty',
    repeat: 'alertRepeat',
    mail: 'alertMail',
    from: 'alertFrom',
    secret: 'alertSecret',
    smtpUrl: 'smtpUrl',
    publicUrl: 'publicUrl',
    heartbeatUrl: 'heartbeatUrl',
    heartbeatInterval: 'heartbeatInterval',
  },
  oidc: {
    issuer: 'oidcIssuer',
    clientId: 'oidcClientId',
    clientSecret: 'oidcClientSecret',
    roles: 'oidcRoles',
    groupsClaim: 'oidcGroupsClaim',
    scope: 'oidcScope',
  },
};

/** Checks the options as the library does, and names a bad one by its flag. */
export function settingsFrom(options: Record<string, unknown>): z.output<typeof schema> {
  const given = { ...options };
  for (const [group, names] of Object.entries(GROUPS)) {
    const entries = Object.entries(names).filter(([, option]) => option in options);
    if (entries.length > 0)
      given[group] = Object.fromEntries(entries.map(([setting, option]) => [setting, options[option]]));
    for (const [, option] of entries) delete given[option];
  }
  const { data, problems } = examine(schema, given);
  if (data) return data;
  const lines = problems.map(({ path: [key, setting, ...inner], message }) => {
    const option = GROUPS[String(key)]?.[String(setting)] ?? String(key);
    const flag = `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return `${flag}: ${describeFieldError(toFieldError({ path: key === 'oidc' ? inner : [], message }))}`;
  });
  throw new Refusal('invalid', lines.join('\n'));
}
