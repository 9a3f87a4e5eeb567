import type { Logger } from 'pino';
import type { Alerts } from '../alerts/alerts.ts';
import { check } from '../model/check.ts';
import { inField } from '../model/refusal.ts';
import type { Control } from '../scheduler/control/control.ts';
import type { Engine } from '../scheduler/engine.ts';
import { type Authenticator, createAuthenticator } from './authenticator.ts';
import { Metrics } from './metrics.ts';
import { callerFor } from './oidc/groups.ts';
import { type OidcSettings, type OidcSettingsInput, oidcSettingsSchema } from './oidc/settings.ts';
import { Passes } from './passes.ts';

export interface ApiOptions {
  /** An admin's token. There is no way to run without one. */
  token: string;
  /** Whether `command` actions may be registered through the API. That gives its admins a shell. */
  allowCommands?: boolean;
  /** Lets people sign in to the dashboard through OpenID Connect. */
  oidc?: OidcSettingsInput;
}

/** What routes and pages work with. */
export interface Services {
  control: Control;
  alerts: Alerts;
  authenticate: Authenticator;
  passes: Passes;
  metrics: Metrics;
  log: Logger;
  oidc: OidcSettings | undefined;
  /** Where people reach the dashboard, if that was stated. Its path ends in a slash. */
  publicUrl: URL | undefined;
}

export function createServices(
  engine: Engine,
  alerts: Alerts,
  { token, allowCommands, publicUrl, ...options }: ApiOptions & { publicUrl?: string },
): Services {
  const { store, log } = engine.context;
  const noCommands = allowCommands
    ? undefined
    : 'this instance takes commands over the API only with --allow-commands';
  const oidc = inField('oidc', () => check(oidcSettingsSchema.optional(), options.oidc));
  const authenticate = createAuthenticator(engine.control.tokens, token, noCommands);
  return {
    control: engine.control,
    alerts,
    authenticate,
    passes: new Passes(store, authenticate, (person) => {
      const caller = callerFor(person, oidc?.roles ?? {});
      return caller && { ...caller, noCommands };
    }),
    metrics: new Metrics(engine),
    log,
    oidc,
    publicUrl: URL.parse(publicUrl?.replace(/\/*$/, '/') ?? '') ?? undefined,
  };
}
