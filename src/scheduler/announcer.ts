import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import { formatDuration } from '../model/duration.ts';
import type { Occurrence } from '../model/occurrence.ts';
import { messageOf } from '../model/refusal.ts';
import { durationOf } from '../model/words.ts';
import type { Tracing } from './tracing.ts';

export interface SchedulerEvents {
  /** Each outcome that this process decided, whether or not the action ran here. */
  finished: [Occurrence];
}

/** Announces each outcome with one log line, one event and one span. */
export class Announcer extends EventEmitter<SchedulerEvents> {
  readonly #log: Logger;
  readonly #tracing: Tracing | undefined;

  constructor(log: Logger, tracing?: Tracing) {
    super();
    this.#tracing = tracing;
    this.#log = log;
  }

  announce(occurrence: Occurrence): void {
    const { id, outcome, failure, count, through } = occurrence;
    if (failure) {
      const level = outcome === 'skipped' || outcome === 'cancelled' ? 'warn' : 'error';
      const stretch = through === undefined ? undefined : { count, through };
      this.#log[level]({ id, outcome, ...failure, ...stretch }, `${id} ${outcome}`);
    } else {
      this.#log.info({ id, outcome, took: formatDuration(durationOf(occurrence)!) }, `${id} ${outcome}`);
    }
    this.#tracing?.end(occurrence);
    try {
      this.emit('finished', occurrence);
    } catch (error) {
      this.#log.error(`a listener for "finished" threw: ${messageOf(error)}`);
    }
  }
}
