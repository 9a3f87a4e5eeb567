import type { Logger } from 'pino';
import { SECOND } from '../model/duration.ts';
import { messageOf, Refusal } from '../model/refusal.ts';

const REPEAT_AFTER = 30 * SECOND;

/** Logs an error when it begins and every half minute while it lasts, however many loops run into it. */
export class ErrorLog {
  readonly #log: Logger;
  readonly #lastLogged = new Map<string, number>();

  constructor(log: Logger) {
    this.#log = log;
  }

  readonly report = (error: unknown): void => {
    const [message, now] = [messageOf(error), performance.now()];
    for (const [old, at] of this.#lastLogged) {
      if (now - at <= REPEAT_AFTER) break;
      this.#lastLogged.delete(old);
    }
    if (this.#lastLogged.has(message)) return;
    this.#lastLogged.set(message, now);
    this.#log.error(
      error instanceof Error && !(error instanceof Refusal) ? { stack: error.stack } : {},
      message,
    );
  };
}

/**
 * Runs `work` at an interval, sooner when woken, and never twice at once. If `work` returns true, it runs again at
 * once. If it returns a number, it runs again within that many milliseconds.
 */
export class Loop {
  readonly #done: Promise<void>;
  #stopped = false;
  #woken = false;
  #resume: (() => void) | undefined;

  constructor(interval: number, errors: ErrorLog, work: () => Promise<boolean | number | void>) {
    this.#done = this.#run(interval, errors, work);
  }

  wake(): void {
    this.#woken = true;
    this.#resume?.();
  }

  stop(): Promise<void> {
    this.#stopped = true;
    this.wake();
    return this.#done;
  }

  async #run(
    interval: number,
    errors: ErrorLog,
    work: () => Promise<boolean | number | void>,
  ): Promise<void> {
    // The owner's constructor finishes first.
    await Promise.resolve();
    while (!this.#stopped) {
      this.#woken = false;
      let rest = interval;
      try {
        const again = await work();
        if (again === true || this.#woken) rest = 0;
        else if (typeof again === 'number') rest = Math.min(again, interval);
      } catch (error) {
        errors.report(error);
      }
      if (rest > 0 && !this.#stopped) await this.#rest(rest);
    }
  }

  async #rest(interval: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#resume = resolve;
      timer = setTimeout(resolve, interval);
    });
    clearTimeout(timer);
    this.#resume = undefined;
  }
}
