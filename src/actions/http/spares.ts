import { LRUCache } from 'lru-cache';
import type { buildConnector } from 'undici';
import { HOUR } from '../../model/duration.ts';
import { HEAD_START, type Plan, Stock } from './stock.ts';

/** For one instant. With replies in 50 ms, these carry all that an instance can send. */
const MOST_SPARES = 1200;
/** In milliseconds between two handshakes, so that neither side is swamped; and for the last ones to finish. */
const [SPACING, SETTLING] = [2, 400];

interface Wish {
  origin: string;
  /** The origin, and the size of its crowd. */
  key: string;
  count: number;
}

/** Opens the connections of a burst before its instant, and hands them to undici when it asks for one. */
export class Spares {
  /** How many sockets the stocks may come to hold. */
  #planned = 0;
  readonly #connect: buildConnector.connector;
  /** By origin. */
  readonly #stocks = new Map<string, Set<Stock>>();
  /** How many connections the last burst of about the same size opened to an origin. */
  readonly #used = new LRUCache<string, number>({ max: 10_000, ttl: 25 * HOUR });

  constructor(connect: buildConnector.connector) {
    this.#connect = connect;
  }

  /** `due` has the number of requests for each origin. It holds at most `room` sockets, and returns how many requests those can carry at once. */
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
      });
    }
    // Replies come out of turn, so with every spare in use, many a start would find its own origin's busy.
    return Math.ceil(wishes.reduce((sum, { count }) => sum + (count && count - 0.25), 0));
  }

  readonly connector: buildConnector.connector = (options, callback) => {
    const stocks = this.#stocks.get(`${options.protocol}//${options.host}`) ?? [];
    const stock = [...stocks].find(({ isDue }) => isDue);
    if (!stock) {
      // A server that takes one connection at a time would keep this one waiting behind the idle ones.
      for (const each of stocks) if (each.isHolding) each.giveUp();
      return this.#connect(options, callback);
    }
    void stock.take().then((spare) => (spare ? callback(null, spare) : this.#connect(options, callback)));
  };

  close(): void {
    for (const stocks of this.#stocks.values()) for (const stock of stocks) stock.giveUp();
  }

  /** The largest first. A lone request has little to gain, and keeps the safety of a new connection. */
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
    const options = { protocol, host, hostname: hostname.replace(/^\[|\]$/g, ''), port };
    const stocks = this.#stocks.get(origin) ?? new Set();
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
    this.#stocks.set(origin, stocks.add(stock));
    this.#planned += socketsIn([wish]);
  }
}

/** An origin that has spares also has a scout. */
function socketsIn(wishes: Wish[]): number {
  return wishes.reduce((sum, { count }) => sum + (count && count + 1), 0);
}

/** Shrinks the wishes alike, and then drops the smallest. */
function fitInto(most: number, wishes: Wish[]): Wish[] {
  const share = Math.min((most - 1) / socketsIn(wishes), 1);
  let left = most;
  return wishes
    .map((wish) => ({ ...wish, count: wish.count && Math.max(Math.floor(wish.count * share), 1) }))
    .filter((wish) => (left -= socketsIn([wish])) >= 0);
}
