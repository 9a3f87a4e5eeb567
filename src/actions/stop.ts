import type { Effect } from '../model/failure.ts';
import type { Ending } from '../model/occurrence.ts';

export type StopCause =
  { code: 'timeout'; after: string } | { code: 'cancelled'; by: string } | { code: 'shutdown' };

/** Tells a running action to stop. Far cheaper than an AbortController, which a burst would need thousands of. */
export class Stop {
  cause: StopCause | undefined;
  #listeners: ((cause: StopCause) => void)[] = [];

  /** Calls back at once if it is already stopped. */
  onStop(listener: (cause: StopCause) => void): void {
    if (this.cause) listener(this.cause);
    else this.#listeners.push(listener);
  }

  /** The promise's value, or nothing if the stop comes first. */
  until<Value>(promise: Promise<Value>): Promise<Value | undefined> {
    return new Promise((resolve, reject) => {
      this.onStop(() => resolve(undefined));
      promise.then(resolve, reject);
    });
  }

  stop(cause: StopCause): void {
    if (this.cause) return;
    this.cause = cause;
    for (const listener of this.#listeners) listener(cause);
  }
}

/** The ending of a stopped run. On a timeout, `state` starts the reason: "the command did not finish in 5m". */
export function stopped(cause: StopCause, effect: Effect, state: string): Ending {
  const failure = { class: 'transient', code: cause.code, effect } as const;
  if (cause.code === 'timeout')
    return { outcome: 'failed', failure: { ...failure, reason: `${state} in ${cause.after}` } };
  const reason =
    cause.code === 'cancelled' ? `cancelled by ${cause.by}` : 'its instance shut down before it finished';
  return { outcome: 'cancelled', failure: { ...failure, reason } };
}
