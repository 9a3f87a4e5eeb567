import type { Socket } from 'node:net';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { LimitFunction } from 'p-limit';
import type { buildConnector } from 'undici';
import { within } from '../../process/deadline.ts';
import { SHELF_LIFE } from '../kind.ts';

/*
 * If a server closes an idle connection just as a request is written, cronce cannot tell whether the request
 * arrived, and never sends it again. To avoid that, the first connection is a scout, which carries no request. The
 * spares are opened later, and are used only while they are younger than an age that the scout has survived. If the
 * server closes any of these connections, all are given up.
 */

/** The scout opens this many milliseconds before any spare. The extra 250 give news of a close time to arrive. */
export const HEAD_START = SHELF_LIFE + 250;
/** In milliseconds: allows for the difference between this process's clock and Redis's. */
const SLACK = 20;
/** In milliseconds before the instant. A later handshake would compete with the burst's first requests. */
const LAST_OPENING = 150;

export interface Plan {
  count: number;
  /** In milliseconds from now. */
  startIn: number;
  dueIn: number;
  /** The time over which the spares are opened. */
  length: number;
  /** The queue in which all stocks open their scouts. */
  inTurn: LimitFunction;
}

/** The spare connections to one origin, for one instant. */
export class Stock {
  /** How many connections the burst has asked for. */
  asked = 0;
  readonly #connect: (callback: buildConnector.Callback) => void;
  readonly #dueAt: number;
  /** Oldest first, since a server with one thread serves them in that order. A failed spare resolves to undefined. */
  readonly #spares: Promise<Socket | undefined>[] = [];
  #scout: Promise<Socket | undefined> | undefined;
  #isGivenUp = false;

  constructor(connect: (callback: buildConnector.Callback) => void, plan: Plan, onEnd: () => void) {
    this.#connect = connect;
    this.#dueAt = performance.now() + plan.dueIn - SLACK;
    setTimeout(() => (this.giveUp(), onEnd()), plan.dueIn + SHELF_LIFE).unref();
    if (plan.count > 0) void this.#fill(plan);
  }

  get isDue(): boolean {
    const since = performance.now() - this.#dueAt;
    return since >= 0 && since < SHELF_LIFE;
  }

  get isHolding(): boolean {
    return this.#scout !== undefined || this.#spares.length > 0;
  }

  /** Waits for a spare that is still connecting. Undefined means that the caller must open its own connection. */
  async take(): Promise<Socket | undefined> {
    this.asked++;
    this.#discard(this.#scout);
    this.#scout = undefined;
    const socket = await this.#spares.shift();
    return socket && !socket.destroyed && socket.readableLength === 0
      ? this.#release(socket)
      : void socket?.destroy();
  }

  readonly giveUp = (): void => {
    this.#isGivenUp = true;
    for (const each of [this.#scout, ...this.#spares.splice(0)]) this.#discard(each);
  };

  async #fill({ count, startIn, length, inTurn }: Plan): Promise<void> {
    const mayOpenAt = async (at: number): Promise<boolean> => {
      const delay = at - performance.now();
      // When behind the plan, let the handshakes under way go on. A pile of them would outlast the spares' shelf life.
      await (delay > 0 ? sleep(delay, undefined, { ref: false }) : nextTurn());
      return !this.#isGivenUp && performance.now() < this.#dueAt - LAST_OPENING;
    };
    if (!(await mayOpenAt(performance.now() + startIn))) return;
    await inTurn(async () => {
      // A scout that opens later than this could vouch for no spare.
      if (this.#isGivenUp || performance.now() + HEAD_START >= this.#dueAt) return;
      // An origin that does not answer must not hold up the others.
      this.#scout = this.#open();
      await within(HEAD_START, this.#scout);
    });
    if (!(await this.#scout)) return;
    const first = performance.now() + HEAD_START;
    for (let index = 0; index < count && (await mayOpenAt(first + (index * length) / count)); index++)
      this.#spares.push(this.#open());
  }

  /** Errors are dropped here. Each occurrence then opens its own connection, and records any error that it meets. */
  #open(): Promise<Socket | undefined> {
    return new Promise((resolve) =>
      this.#connect((_, socket) => {
        // 'readable' also fires when the server ends the stream.
        if (socket) socket.on('readable', this.giveUp).on('close', this.giveUp);
        else this.giveUp();
        resolve(socket ?? undefined);
      }),
    );
  }

  #release(socket: Socket): Socket {
    return socket.off('readable', this.giveUp).off('close', this.giveUp);
  }

  #discard(opening: Promise<Socket | undefined> | undefined): void {
    void opening?.then((socket) => socket && this.#release(socket).destroy());
  }
}
