import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Ending } from '../model/occurrence.ts';
import type { Handlers } from './handler/types.ts';
import type { Filler, Identity } from './placeholders.ts';
import type { Run } from './run.ts';

/** What an instance gives all its actions. */
export interface ActionSettings {
  /** Supplies secrets and proxy settings. Commands inherit it, without the `CRONCE_` variables. */
  env: NodeJS.ProcessEnv;
  log: Logger;
  /** Commands' output is also written to the log. */
  logOutput?: boolean;
  secretsDir?: string;
  /** Addresses and ranges that HTTP actions may not reach. */
  denyAddresses?: string[];
  /** The URL of cronce's own Redis. Absent if cronce uses its private Redis. */
  redis?: string;
  handlers?: Handlers;
  /** Where receivers reach cronce. */
  publicUrl?: string;
}

/** Runs an action of any kind to its ending. It never rejects. */
export type Perform = (action: never, run: Run) => Promise<Ending>;

/** For how many milliseconds after its instant a crowd can take the connections that were opened for it. */
export const SHELF_LIFE = 500;

/** Actions that will start at one instant. */
export interface Crowd<Action> {
  actions: { action: Action; identity: Identity; fill: Filler }[];
  /** How many milliseconds are left until the instant. */
  dueIn: () => number;
  /** The most connections that may be held open for this crowd. */
  room: number;
}

export interface Runner<Action> {
  /** Prepares for an instant, without sending any action. Returns how many connections it will have open. */
  prepare?(crowd: Crowd<Action>): number;
  /** Sends the action at most once. It may throw an `ActionError` in place of returning a failure. */
  run(action: Action, run: Run): Promise<Ending>;
  close?(): Promise<void>;
}

export interface ActionKind<Schema extends z.ZodObject> {
  schema: Schema;
  defaultTimeout: string;
  /** Actions with one target share a limit, so that a target that hangs cannot take all the room. */
  target?(action: z.output<Schema>): string;
  mostPerTarget?: number;
  /** This kind's targets may refuse work when they get too much, as HTTP does with 429. */
  mayThrottle?: boolean;
  /** A start can keep the instance busy for milliseconds or more, where sending a message takes microseconds. */
  slowToStart?: boolean;
  /** True if each running action needs its own connection, and opening one costs as much as dozens of actions. */
  slowToConnect?(action: z.output<Schema>): boolean;
  /** If the action can use the instance's host, as a command can, returns a phrase that says how. */
  hostAccess?(action: z.output<Schema>): string | undefined;
  /** Called on first use, which is when a kind's client library is loaded. */
  open(settings: ActionSettings, perform: Perform): Promise<Runner<z.output<Schema>>>;
}

export function defineKind<Schema extends z.ZodObject>(kind: ActionKind<Schema>): ActionKind<Schema> {
  return kind;
}
