import type { z } from 'zod';
import type { Ending } from '../model/occurrence.ts';
import type { Capture } from './capture.ts';
import type { Filler, Identity } from './placeholders.ts';
import type { Stop } from './stop.ts';

/** What an instance gives all its actions. */
export interface ActionSettings {
  /** The source of secrets, and what commands inherit, less cronce's own settings. */
  env: NodeJS.ProcessEnv;
  secretsDir?: string;
  /** Addresses and ranges that HTTP actions may not reach. */
  denyAddresses?: string[];
}

/** One run of one action. */
export interface Run {
  identity: Identity;
  fill: Filler;
  stop: Stop;
  output: Capture;
}

export interface Runner<Action> {
  /** Sends it at most once. It may throw an `ActionError` in place of returning a failure. */
  run(action: Action, run: Run): Promise<Ending>;
  close?(): Promise<void>;
}

export interface ActionKind<Schema extends z.ZodObject> {
  schema: Schema;
  defaultTimeout: string;
  /** Actions with one target share a limit, so that a target that hangs cannot take all the room. */
  target(action: z.output<Schema>): string;
  /** Called on first use, which is when a kind's client library is loaded. */
  open(settings: ActionSettings): Promise<Runner<z.output<Schema>>>;
}

export function defineKind<Schema extends z.ZodObject>(kind: ActionKind<Schema>): ActionKind<Schema> {
  return kind;
}
