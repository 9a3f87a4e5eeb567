interface Tally {
  underWay: number;
  sent: number;
  denied: number;
}

/**
 * The server's "permission denied" names a subject, but not the message. A denial therefore proves that a message
 * was not delivered only if every message in flight to that subject was denied.
 */
export class Denials {
  readonly #tallies = new Map<string, Tally>();

  /** Counts one message to `subject` for as long as `send` runs. */
  async during<Value>(subject: string, send: () => Promise<Value>): Promise<Value> {
    const tally = this.#tallies.get(subject) ?? { underWay: 0, sent: 0, denied: 0 };
    this.#tallies.set(subject, tally);
    tally.underWay++;
    tally.sent++;
    try {
      return await send();
    } finally {
      if (--tally.underWay === 0) this.#tallies.delete(subject);
    }
  }

  add(subject: string): void {
    const tally = this.#tallies.get(subject);
    if (tally) tally.denied++;
  }

  count(subject: string): number {
    return this.#tallies.get(subject)?.denied ?? 0;
  }

  coverAll(subject: string): boolean {
    return this.count(subject) === this.#tallies.get(subject)?.sent;
  }
}
