import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { buildConnector } from 'undici';
import { HOUR } from '../../model/duration.ts';
import { withoutBrackets } from '../../model/host.ts';
import { HEAD_START, type Plan, Stock } from './stock.ts';

/** The most spares for one instant. If replies take 50 ms, this many carry all that an instance can send. */
const MOST_SPARES = 1200;
/** In milliseconds. `SPACING` spreads handshakes, to swamp neither side. `SETTLING` lets the last ones finish. */
const [SPACING, SETTLING] = [2, 400];

/** If handshakes take longer than planned, the first origins get ready and the last do not, and not each by half. */
const MOST_SCOUTS_AT_ONCE = 32;

interface Wish {
  origin: string;
  /** The key in `#used`: the origin, and the rough size of its burst. */
  key: string;
  count: number;
}

/** Opens the connections of a burst before its instant, and hands them to undici when it asks for one. */
export class Spares {
  /** How many sockets the stocks may come to hold. */
  #planned = 0;
  readonly #connect: buildConnector.connector;
  readonly #scouts = pLimit(MOST_SCOUTS_AT_ONCE);
  /** By origin. */
  readonly #stocks = new Map<string, Set<Stock>>();
  /** How many connections the last burst of about the same size opened to an origin. */
  readonly #used = new LRUCache<string, number>({ max: 10_000, ttl: 25 * HOUR });

  constructor(connect: buildConnector.connector) {
    this.#connect = connect;
  }

  /**
   * Plans spares in at most `room` sockets. `due` has the number of requests for each origin. Returns how many
   * requests the spares can carry at once.
   */
  prepare(due: Map<string, number>, dueIn: number, room: number): number {
    const inTime = (dueIn - HEAD_START - SETTLING) / SPACING;
    const wishes = fitInto(Math.min(inTime, room - this.#planned), this.#wishesFor(due));
    const length = SPACING * socketsIn(wishes);
    for (const [index, wish] of wishes.entries()) {
      // The origins take turns, so that the handshakes are spread evenly.
      const turn = (index * length) / wishes.length / (wish.count || 1);
      this.#stock(wish, {
        count: wish.count,
        startIn: dueIn - SETTLING - length - HEAD_START + turn,
        length,
        dueIn,
        inTurn: this.#scouts,
      });
    }
    // Report a little less than each origin has. Replies arrive in any order, so if every spare were in use, many
    // starts would find those of their own origin busy.
    return Math.ceil(wishes.reduce((sum, { count }) => sum + (count && count - 0.25), 0));
  }

  readonly connector: buildConnector.connector = (options, callback) => {
    const stocks = this.#stocks.get(`${options.protocol}//${options.host}`) ?? [];
    const stock = [...stocks].find(({ isDue }) => isDue);
    if (!stock) {
      // Close the idle spares. A server that takes one connection at a time would make the new one wait behind them.
      for (const each of stocks) if (each.isHolding) each.giveUp();
      return this.#connect(options, callback);
    }
    void stock.take().then((spare) => (spare ? callback(null, spare) : this.#connect(options, callback)));
  };

  close(): void {
    for (const stocks of this.#stocks.values()) for (const stock of stocks) stock.giveUp();
  }

  /**
   * How many spares each origin wants, largest first. A lone request gets none: it gains little, and a new
   * connection is safer.
   */
  #wishesFor(due: Map<string, number>): Wish[] {
    const crowds = [...due].filter(([, count]) => count > 1).toSorted(([, a], [, b]) => b - a);
    const total = crowds.reduce((sum, [, count]) => sum + count, 0);
    return crowds.map(([origin, count]) => {
      const [key, share] = [`${origin} ${Math.round(Math.log2(count))}`, (MOST_SPARES * count) / total];
      return { origin, key, count: Math.ceil(Math.min(count, share, 1.5 * (this.#used.get(key) ?? count))) };
    });
  }

  #stock(wish: Wish, plan: Plan): void {
    const { origin, key } = wish;
    const { protocol, host, hostname, port } = new URL(origin);
    const options = { protocol, host, hostname: withoutBrackets(hostname), port };
    const stocks = this.#stocks.getOrInsert(origin, new Set());
    const stock = new Stock(
      (callback) => this.#connect(options, callback),
      plan,
      () => {
        this.#used.set(key, stock.asked);
        this.#planned -= socketsIn([wish]);
        stocks.delete(stock);
        if (stocks.size === 0) this.#stocks.delete(origin);
      },
    );
    stocks.add(stock);
    this.#planned += socketsIn([wish]);
  }
}

/** Each origin that has spares also needs one socket for its scout. */
function socketsIn(wishes: Wish[]): number {
  return wishes.reduce((sum, { count }) => sum + (count && count + 1), 0);
}

/** Fits the wishes into `most` sockets. It shrinks them all in proportion, and then drops the smallest. */
function fitInto(most: number, wishes: Wish[]): Wish[] {
  const share = Math.min((most - 1) / socketsIn(wishes), 1);
  let left = most;
  return wishes
    .map((wish) => ({ ...wish, count: wish.count && Math.max(Math.floor(wish.count * share), 1) }))
    .filter((wish) => (left -= socketsIn([wish])) >= 0);
}
