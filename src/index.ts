import type { EventEmitter } from 'node:events';
import type { Hono } from 'hono';
import { type Logger, pino } from 'pino';
import type { Handlers } from './actions/handler/types.ts';
import type { AlertSettingsInput } from './alerts/settings.ts';
import { localOperations } from './api/local.ts';
import { type Middleware, middlewareFor } from './api/middleware.ts';
import type { AnyHandlers, Operations } from './api/operations.ts';
import type { ApiOptions } from './api/services.ts';
import { trusted } from './model/access.ts';
import { check } from './model/check.ts';
import { Runtime, runtimeSettingsSchema } from './runtime.ts';
import type { SchedulerEvents } from './scheduler/announcer.ts';
import { drainField, type SettingsInput } from './scheduler/options.ts';

export { ActionError, type ActionErrorOptions } from './actions/action-error.ts';
export type { Handler, HandlerContext, HandlerOccurrence, Handlers } from './actions/handler/types.ts';
export type { Action } from './actions/kinds.ts';
export type { Notice } from './alerts/notice.ts';
export type { ApiOptions } from './api/services.ts';
export { type Client, type ClientOptions, createClient } from './api/client.ts';
export type { ActionInput, ApplyInput, Operations, ScheduleInput } from './api/operations.ts';
export type { Middleware } from './api/middleware.ts';
export type { Permissions, Role, Token } from './model/access.ts';
export type { AuditEntry } from './model/audit.ts';
export type { CalendarInput, CalendarView } from './model/calendar.ts';
export type { Preview } from './timing/preview.ts';
export type { CatchUp, CatchUpPlan } from './model/catch-up.ts';
export type { Effect, Failure, FailureClass } from './model/failure.ts';
export type {
  Occurrence,
  Outcome,
  RerunAdvice,
  Resolution,
  StepRecord,
  StretchItem,
} from './model/occurrence.ts';
export type { Limit, LimitView } from './model/limit.ts';
export type { Waiting } from './model/waiting.ts';
export type { Page } from './model/page.ts';
export { type FieldError, Refusal, type RefusalKind } from './model/refusal.ts';
export type { Change, Health, TimingChange } from './model/schedule.ts';
export type { ApplyResult } from './scheduler/control/apply.ts';
export type { Rewind } from './scheduler/control/rewind.ts';
export type { Status } from './scheduler/control/status.ts';
export type { ScheduleView } from './scheduler/control/view.ts';
export type { SchedulerEvents } from './scheduler/announcer.ts';

export interface SchedulerOptions<Known extends Handlers> extends SettingsInput {
  handlers?: Known;
  alerts?: AlertSettingsInput;
  /** False for a process that only registers and reads, such as a web server. */
  fire?: boolean;
  /** The default writes warnings and errors, as JSON, to standard output. */
  log?: Logger;
  /** Where secrets and proxies come from, and what commands inherit. The default is `process.env`. */
  env?: NodeJS.ProcessEnv;
  /** The name that is recorded as the author of this process's changes and manual runs. */
  actor?: string;
}

export interface Scheduler<Known extends Handlers = AnyHandlers> extends Operations<Known> {
  readonly events: EventEmitter<SchedulerEvents>;
  /** The HTTP API and the dashboard as a Hono app, to serve or to mount at any path. */
  api(options: ApiOptions): Hono;
  /** The HTTP API and the dashboard as middleware for Express, Fastify, NestJS and `node:http`. */
  middleware(options: ApiOptions): Middleware;
  /** Lets running actions finish for up to `drain`, cancels the rest, and leaves no handle open. */
  close(options?: { drain?: string }): Promise<void>;
}

/** Connects to Redis, and starts firing unless `fire` is false. */
export async function createScheduler<Known extends Handlers = AnyHandlers>(
  options: SchedulerOptions<Known>,
): Promise<Scheduler<Known>> {
  const {
    handlers,
    fire = true,
    log = pino({ level: 'warn' }),
    env = process.env,
    actor = 'library',
    ...settings
  } = options;
  const runtime = await Runtime.open({ ...check(runtimeSettingsSchema, settings), handlers, fire, log, env });
  try {
    await runtime.start();
  } catch (error) {
    await runtime.close();
    throw error;
  }
  const api = (given: ApiOptions): Hono =>
    runtime.web({ ...given, publicUrl: settings.alerts?.publicUrl }).app;
  return {
    ...localOperations<Known>(runtime.engine.control, trusted(actor)),
    events: runtime.engine.context.announcer,
    api,
    middleware: (given) => middlewareFor(api(given)),
    close: async ({ drain } = {}) => runtime.close(check(drainField.optional(), drain)),
  };
}
