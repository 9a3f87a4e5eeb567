import { SECOND } from '../../model/duration.ts';
import { Loop } from '../../process/loop.ts';
import { evictOldest, type Tier, trimSchedules } from '../../store/history/trim.ts';
import type { Store } from '../../store/store.ts';
import type { Context } from '../context.ts';
import type { Pipeline } from '../firing/pipeline.ts';

/** The order in which records give way to the cap. */
const TIERS: Tier[] = [
  { successes: true, precious: false },
  { successes: false, precious: false },
  { successes: true, precious: true },
  { successes: false, precious: true },
];

/** After a walk goes past the first tier, eviction rests for this many times as long as the walk took. */
const REST = 20;
/** The rest ends early when the store has grown by this share of its cap. */
const GROWTH = 0.1;

/** The cap when none is given: a million records, or what fits in about a third of Redis's memory limit. */
export function defaultMaxRecords(maxMemory: number): number {
  return maxMemory > 0 ? Math.min(Math.max(Math.floor(maxMemory / 3000), 20_000), 1_000_000) : 1_000_000;
}

/** Applies retention, and then the store-wide cap, a portion at a time. */
export function startTrimming({ store, errors }: Context, maxRecords: number, pipeline: Pipeline): Loop {
  const eviction = new Eviction(store, maxRecords);
  let caughtUpAt = store.clock.monotonic();

  return new Loop(SECOND, errors, async () => {
    if (pipeline.defers('trimming', caughtUpAt)) return false;
    const { more, weight } = await trimSchedules(store);
    const evicting = await eviction.shed(weight);
    if (!more && !evicting) caughtUpAt = store.clock.monotonic();
    return more || evicting;
  });
}

/** Walks the tiers in order. Moves to the next tier only when a walk of the whole tier has not shed enough. */
export class Eviction {
  readonly #store: Store;
  readonly #cap: number;
  #tier = 0;
  /** Where the walk has got to, past the records that it had to keep. */
  #after: string | undefined;
  /** When this round of walks began. Nothing if the last round shed enough. */
  #walkedSince: number | undefined;
  /** Whether the walk began in this round. If not, records that it passed may since have lost their protection. */
  #isWhole = true;
  #rest = { until: 0, mostExcess: 0 };

  constructor(store: Store, cap: number) {
    this.#store = store;
    this.#cap = cap;
  }

  /** Handles one portion, and returns whether there is more to do at once. */
  async shed(weight: number): Promise<boolean> {
    const [now, excess] = [this.#store.clock.monotonic(), weight - this.#cap];
    if (excess <= 0) return this.#endRound(0);
    if (now < this.#rest.until && excess <= this.#rest.mostExcess) return false;
    this.#rest.until = 0;
    this.#walkedSince ??= now;
    const { after, left } = await evictOldest(this.#store, TIERS[this.#tier]!, {
      excess,
      after: this.#after,
    });
    this.#after = after;
    if (left <= 0) return this.#endRound(0);
    if (after !== undefined) return true;
    if (this.#isWhole) this.#tier++;
    this.#isWhole = true;
    return this.#tier < TIERS.length || this.#endRound(left);
  }

  #endRound(left: number): false {
    if (this.#tier > 0) {
      const now = this.#store.clock.monotonic();
      const until = now + Math.min(REST * (now - this.#walkedSince!), 60 * SECOND);
      this.#rest = { until, mostExcess: left + GROWTH * this.#cap };
      [this.#tier, this.#after] = [0, undefined];
    }
    [this.#walkedSince, this.#isWhole] = [undefined, this.#after === undefined];
    return false;
  }
}
