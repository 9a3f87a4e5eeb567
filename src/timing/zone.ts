import { LRUCache } from 'lru-cache';
import { DAY, SECOND } from '../model/duration.ts';
import { Refusal } from '../model/refusal.ts';

/** No zone changes its clocks twice in this long, so two probes find every change. */
const PERIOD = 4 * DAY;
const OFFSET = /GMT(?:([+-])(\d\d):(\d\d)(?::(\d\d))?)?$/;

interface Period {
  before: number;
  changeAt: number;
  after: number;
}

/** A time zone's offsets, cached because Intl takes microseconds for each. */
export class Zone {
  readonly name: string;
  readonly #format: Intl.DateTimeFormat;
  readonly #periods = new Map<number, Period>();

  constructor(name: string) {
    this.#format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    // Intl also renames zones (Kolkata to Calcutta): take only its letter case.
    const resolved = this.#format.resolvedOptions().timeZone;
    this.name = resolved.toLowerCase() === name.toLowerCase() ? resolved : name;
  }

  offsetAt(instant: number): number {
    const period = this.#period(Math.floor(instant / PERIOD));
    return instant < period.changeAt ? period.before : period.after;
  }

  /** The wall-clock time at an instant, read as if it were UTC. */
  wallAt(instant: number): number {
    return instant + this.offsetAt(instant);
  }

  /** The first clock change later than `after`, up to `through`. */
  changeBetween(after: number, through: number): number | undefined {
    for (let index = Math.floor(after / PERIOD); index * PERIOD < through; index++) {
      const { changeAt } = this.#period(index);
      if (changeAt > after && changeAt <= through) return changeAt;
    }
    return undefined;
  }

  /** When the clocks show `wall`: never in a skipped hour, twice in a repeated one. */
  instantsOf(wall: number): number[] {
    const early = wall - this.offsetAt(wall - DAY);
    const late = wall - this.offsetAt(wall + DAY);
    return early === late ? [early] : [early, late].filter((instant) => this.wallAt(instant) === wall);
  }

  /** When the clocks first show `wall`, or jump over it. */
  firstReach(wall: number): number {
    return this.instantsOf(wall)[0] ?? this.changeBetween(wall - DAY, wall + DAY)!;
  }

  #period(index: number): Period {
    let period = this.#periods.get(index);
    if (!period) {
      let [low, high] = [index * PERIOD, (index + 1) * PERIOD];
      const [before, after] = [this.#probe(low), this.#probe(high)];
      while (before !== after && high - low > 1) {
        const middle = Math.floor((low + high) / 2);
        if (this.#probe(middle) === before) low = middle;
        else high = middle;
      }
      period = { before, after, changeAt: before === after ? Infinity : high };
      this.#periods.set(index, period);
    }
    return period;
  }

  #probe(instant: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(this.#format.format(instant))!;
    return (
      (sign === '-' ? -SECOND : SECOND) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
    );
  }
}

const zones = new LRUCache<string, Zone>({ max: 1000, memoMethod: (name): Zone => openZone(name) });

export function zoneNamed(name: string): Zone {
  return zones.memo(name);
}

function openZone(name: string): Zone {
  // Intl accepts abbreviations and guesses: it takes BST for Bangladesh.
  if (!name.includes('/') && !/^(UTC|GMT)$/i.test(name)) {
    throw new Refusal(
      'invalid',
      `"${name}" is not an IANA zone name, and abbreviations are ambiguous; use a name such as Europe/London, or UTC`,
    );
  }
  try {
    return new Zone(name);
  } catch {
    throw new Refusal(
      'invalid',
      `"${name}" is not a known time zone; use an IANA name such as Europe/London`,
    );
  }
}
