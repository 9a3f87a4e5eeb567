import type { Actions } from '../../actions/actions.ts';
import { SHELF_LIFE } from '../../actions/kind.ts';
import type { Action } from '../../actions/kinds.ts';
import type { Clock } from '../../store/redis/clock.ts';
import { identityOf, type Ticket } from './ticket.ts';

/** Lets actions get ready in the seconds before their instant, for example by opening connections. */
export class Preparer {
  readonly #actions: Actions;
  readonly #clock: Clock;
  /** How many connections were opened for each instant that is near. */
  readonly #spares = new Map<number, number>();

  constructor(actions: Actions, clock: Clock) {
    this.#actions = actions;
    this.#clock = clock;
  }

  /** How many spare connections were opened for the current burst, and are still fresh enough to use. */
  get spares(): number {
    let count = 0;
    for (const [dueAt, each] of this.#spares) if (dueAt <= this.#clock.now()) count += each;
    return count;
  }

  /** Leaves out the tickets that may have to wait, since their connections would go unused. */
  async prepare(tickets: Ticket[], dueAt: number, room: number): Promise<void> {
    const runs = tickets
      .filter(({ verdict, request: { limits, after } }) => !verdict && !limits && !after)
      .map((ticket) => ({ action: ticket.row.definition.action as Action, identity: identityOf(ticket) }));
    const count = await this.#actions.prepare(runs, { dueIn: () => dueAt - this.#clock.now(), room });
    if (count === 0) return;
    this.#spares.set(dueAt, count);
    const freshFor = Math.max(dueAt - this.#clock.now() + 0.8 * SHELF_LIFE, 0);
    setTimeout(() => this.#spares.delete(dueAt), freshFor).unref();
  }
}
