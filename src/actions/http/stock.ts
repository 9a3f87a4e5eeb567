import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { buildConnector } from 'undici';
import { SHELF_LIFE } from '../kind.ts';

/*
 * A request that is written just as the server closes an idle connection looks like one that it took, and nothing is
 * sent again. So the first connection is a scout, which carries no request. The spares are opened later, and used only
 * while they are younger than the scout got to be. If the server closes any of them, all are given up.
 */

/** In milliseconds: how much older the scout is than any spare. It leaves time for news of a close to arrive. */
export const HEAD_START = SHELF_LIFE + 250;
/** For the difference between this process's clock and Redis's. */
const SLACK = 20;

export interface Plan {
  count: number;
  /** In milliseconds from now. */
  startIn: number;
  dueIn: number;
  /** The time over which the spares are opened. */
  length: number;
}

/** The spare connections to one origin, for one instant. */
export class Stock {
  /** How many connections the burst has asked for. */
  asked = 0;
  readonly #connect: (callback: buildConnector.Callback) => void;
  readonly #dueAt: number;
  /** Oldest first, since a server with one thread serves them in that order. One that failed is undefined. */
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

  /** A spare may still be connecting. Nothing means that the caller must make a connection of its own. */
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

  async #fill({ count, startIn, length }: Plan): Promise<void> {
    const mayOpenAt = async (at: number): Promise<boolean> => {
      if (at > performance.now()) await sleep(at - performance.now(), undefined, { ref: false });
      return !this.#isGivenUp && performance.now() < this.#dueAt;
    };
    if (!(await mayOpenAt(performance.now() + startIn))) return;
    await (this.#scout = this.#open());
    const first = performance.now() + HEAD_START;
    for (let index = 0; index < count && (await mayOpenAt(first + (index * length) / count)); index++)
      this.#spares.push(this.#open());
  }

  /** A failure is not kept: each occurrence then connects by itself, and records what it finds. */
  #open(): Promise<Socket | undefined> {
    return new Promise((resolve) =>
      this.#connect((_, socket) => {
        // The end of a stream is readable too.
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
