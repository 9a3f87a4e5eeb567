/** An instance's two clocks: Redis's clock and a monotonic clock. The process's wall clock is not used. */
export class Clock {
  /** Milliseconds from some moment, by a clock that never steps. It measures how long things take. */
  readonly monotonic: () => number;
  #offset = -Infinity;

  constructor(monotonic = (): number => performance.now()) {
    this.monotonic = monotonic;
  }

  /** Redis's clock, which all instances share, carried forward by the monotonic clock. */
  now(): number {
    return Math.floor(this.monotonic() + this.#offset);
  }

  /**
   * Redis read its clock as `time` at some moment between `sentAt` and now. The estimate changes only if it contradicts
   * that reading. So a slow reply leaves the estimate alone, and a step in Redis's clock corrects it at once.
   */
  observe(time: number, sentAt: number): void {
    const [least, most] = [time - this.monotonic(), time + 1 - sentAt];
    if (this.#offset < least || this.#offset > most) this.#offset = least;
  }
}
