/** How far a store's history of writes had got. Every reply carries one. */
export interface WriteMark {
  epoch: string;
  /** How many writes that must not be forgotten there had been. */
  serial: number;
  /** The latest time of any of them, by Redis's clock. */
  writtenAt: number;
}

/** What this process has seen of the store. Scripts compare it with the store to detect forgotten writes. */
export class Witness {
  /** The latest mark of this process's epoch. The process has no epoch until it holds a lease. */
  seen: WriteMark = { epoch: '', serial: 0, writtenAt: 0 };
  /** Is called with each later mark, before anything can act on the reply that brought it. */
  onLater: ((mark: WriteMark) => void) | undefined;
  /** Another epoch has been seen. No grant is acted on while this is set, so that the testimony stays true. */
  #outdated = false;
  #renewedAt = 0;

  see(mark: WriteMark): void {
    if (mark.serial > this.seen.serial) this.onLater?.(mark);
    if (mark.epoch !== this.seen.epoch) this.#outdated = true;
    else if (mark.serial > this.seen.serial) this.seen = mark;
  }

  /** Whether a grant that came with this mark may be acted on. */
  trusts({ epoch }: WriteMark): boolean {
    return !this.#outdated && epoch === this.seen.epoch;
  }

  /** The answer to a roll call, if one may be owed. `now` is by the monotonic clock. */
  testimony(now: number): (WriteMark & { silentFor: number }) | undefined {
    if (!this.#outdated || this.seen.epoch === '') return undefined;
    return { ...this.seen, silentFor: Math.ceil(now - this.#renewedAt) };
  }

  /** After a renewal that was sent at `sentAt`. Returns false if a testimony is still owed. */
  renewed(mark: WriteMark, testified: boolean, sentAt: number): boolean {
    if (this.#outdated && !testified && this.seen.epoch !== '') return false;
    if (mark.epoch !== this.seen.epoch) this.seen = mark;
    this.#outdated = false;
    this.#renewedAt = sentAt;
    return true;
  }
}
