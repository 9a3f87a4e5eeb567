import type { Logger } from 'pino';
import type { Alerts } from '../alerts/alerts.ts';
import type { Caller } from '../model/token.ts';
import type { Author } from '../scheduler/control/apply.ts';
import type { Control } from '../scheduler/control/control.ts';
import type { Engine } from '../scheduler/engine.ts';
import { Metrics } from './metrics.ts';
import { Passes } from './passes.ts';
import { Tokens } from './tokens.ts';

export interface ApiOptions {
  /** An admin's token. There is no way to run without one. */
  token: string;
  /** Whether `command` actions may be registered through it, which gives its admins a shell. */
  allowCommands?: boolean;
}

/** What routes and pages work with. */
export interface Services {
  control: Control;
  alerts: Alerts;
  tokens: Tokens;
  passes: Passes;
  metrics: Metrics;
  log: Logger;
  authorOf: (caller: Caller) => Author;
}

export function createServices(
  engine: Engine,
  alerts: Alerts,
  { token, allowCommands }: ApiOptions,
): Services {
  const { store, log } = engine.context;
  const tokens = new Tokens(store, token);
  const noCommands = allowCommands
    ? undefined
    : 'this instance takes commands over the API only with --allow-commands';
  return {
    control: engine.control,
    alerts,
    tokens,
    passes: new Passes(store, tokens),
    metrics: new Metrics(engine),
    log,
    authorOf: ({ name }) => ({ by: name, noCommands }),
  };
}
