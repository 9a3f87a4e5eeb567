import type { Target } from '../../actions/kinds.ts';
import type { Ticket } from './ticket.ts';

const LEAST_PORTION = 8;
/** Turns that follow each other within this long show that starting keeps up with claiming. */
const BRISK = 40;

/** The due tickets for one target, in order. */
export class Lane {
  readonly target: Target;
  readonly tickets: Set<Ticket>;
  /** Kept from turn to turn: a new one would step over every ticket taken so far. */
  readonly #front: Iterator<Ticket, undefined>;
  #portion = 0;
  #lastTurnAt = -Infinity;

  constructor(target: Target, first: Ticket) {
    this.target = target;
    this.tickets = new Set([first]);
    this.#front = this.tickets.values();
  }

  /**
   * How many may be claimed in this turn. A claim goes stale in seconds, and an unclaimed ticket can wait for its
   * whole window. So what is slow to start is claimed a few at a time, and more only while that goes briskly.
   */
  beginTurn(share: number): number {
    if (!this.target.slowToStart) return share;
    const now = performance.now();
    const portion = now - this.#lastTurnAt < BRISK ? this.#portion * 2 : this.#portion >> 1;
    [this.#portion, this.#lastTurnAt] = [Math.min(Math.max(portion, LEAST_PORTION), share), now];
    return this.#portion;
  }

  shift(): Ticket {
    const ticket = this.#front.next().value!;
    this.tickets.delete(ticket);
    return ticket;
  }
}
