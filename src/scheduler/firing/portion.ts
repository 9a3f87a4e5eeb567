const LEAST = 8;
/** Claims that follow each other within this long show that starting keeps up with them. */
const BRISK = 40;

/**
 * How many actions that are slow to start one claim may take. A grant goes stale in seconds, while an unclaimed
 * ticket can wait for its whole window. So it begins with a few, and grows only while they start briskly.
 */
export class Portion {
  /** Whoever takes one counts it off. */
  left = 0;
  #size = 0;
  #renewedAt = -Infinity;

  /** Before each claim. */
  renew(): void {
    const now = performance.now();
    const earned = now - this.#renewedAt < BRISK ? 2 * (this.#size - this.left) : 0;
    this.left = this.#size = Math.max(earned, LEAST);
    this.#renewedAt = now;
  }
}
