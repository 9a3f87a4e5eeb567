import type { z } from 'zod';
import { examine } from '../../model/check.ts';
import { Refusal } from '../../model/refusal.ts';
import { runtimeSettingsSchema } from '../../runtime.ts';

/** Each setting for alerts, and the option that gives it. */
const ALERT_OPTIONS: Record<string, string> = {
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
};

/** Checks the options as the library does, and names a bad one by its flag. */
export function settingsFrom(options: Record<string, unknown>): z.output<typeof runtimeSettingsSchema> {
  const alerts = Object.fromEntries(
    Object.entries(ALERT_OPTIONS).map(([setting, option]) => [setting, options[option]]),
  );
  const rest = Object.fromEntries(
    Object.entries(options).filter(([option]) => !Object.values(ALERT_OPTIONS).includes(option)),
  );
  const { data, problems } = examine(runtimeSettingsSchema, { ...rest, alerts });
  if (data) return data;
  const lines = problems.map(({ path: [key, setting], message }) => {
    const option = key === 'alerts' ? ALERT_OPTIONS[String(setting)]! : String(key);
    return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}: ${message}`;
  });
  throw new Refusal('invalid', lines.join('\n'));
}
