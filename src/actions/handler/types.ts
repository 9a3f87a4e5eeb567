import type { Logger } from 'pino';

export interface HandlerOccurrence {
  /** The occurrence's own id. */
  id: string;
  /** The key to deduplicate on. It is the occurrence's id, or the original's id if a manual run stands in for one. */
  idempotencyKey: string;
  schedule: string;
  scheduledFor: string;
  /** The date of `scheduledFor` in the schedule's zone. */
  scheduledDate: string;
}

export interface HandlerContext<Data = unknown> {
  readonly occurrence: HandlerOccurrence;
  readonly data: Data;
  readonly log: Logger;
  /** Aborted on timeout, cancel and shutdown. */
  readonly signal: AbortSignal;
}

/** A returned string is kept as the output. Throw an `ActionError` to state a failure's class and effect. */
export type Handler<Data = unknown> = (context: HandlerContext<Data>) => unknown;
export type Handlers = Record<string, Handler<never>>;
