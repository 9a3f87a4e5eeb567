const LEAST = 8;
/** Claims that follow each other within this long show that starting keeps up with them. */
const BRISK = 40;

/**
 * How many actions that are slow to start one claim may take. A grant goes stale in seconds, while an unclaimed
 * ticket can wait for its whole window. So it begins with a few, and grows only while they start briskly.
 */
export class Portion {
  #size = 0;
  #lastAt = -Infinity;

  next(most: number): number {
    const now = performance.now();
    const size =
      now - this.#lastAt < BRISK ? this.#size * 2 : now - this.#lastAt < 4 * BRISK ? this.#size >> 1 : 0;
    [this.#size, this.#lastAt] = [Math.min(Math.max(size, LEAST), most), now];
    return this.#size;
  }
}
