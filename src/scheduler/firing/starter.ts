import type { Clock } from '../../store/redis/clock.ts';
import { type Beat, beatAt, type Load, nextBeatAt } from './admission.ts';
import type { Executor } from './executor.ts';
import type { SlowTargets } from './slow-down.ts';

interface Parts {
  clock: Clock;
  executor: Executor;
  slowTargets: SlowTargets;
  load: () => Load;
  /** Is called when it has started all that it may for now. */
  onStarted: () => void;
}

/** Starts the executor's grants at the pace that admission allows. */
export class Starter {
  beat: Beat = { at: -Infinity, idle: 0, started: 0, ahead: 0, width: 0 };
  running = 0;
  readonly #parts: Parts;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  start(): void {
    const { clock, executor, slowTargets, load, onStarted } = this.#parts;
    const now = clock.monotonic();
    while (executor.unstarted.length > 0) {
      const { ticket } = executor.unstarted[0]!.grant;
      if (slowTargets.isTooEager(ticket)) {
        executor.giveBackNext();
        continue;
      }
      const beat = (this.beat = beatAt(load(), now, ticket.target));
      if (this.running >= beat.width) {
        if (!this.#timer) this.#startIn(Math.max(nextBeatAt(load()) - now, 0));
        break;
      }
      beat.started++;
      this.running++;
      // undici frees a connection only after this turn of the event loop. An earlier start would open another.
      void executor.startNext().then(() => setImmediate(this.#onEnded));
    }
    onStarted();
  }

  readonly #onEnded = (): void => {
    this.running--;
    this.start();
  };

  #startIn(delay: number): void {
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.start();
    }, delay);
  }
}
