import moment from 'moment-timezone';
import { DAY, MINUTE } from '../model/duration.ts';
import { Refusal } from '../model/refusal.ts';

// Zone data comes from moment-timezone, which follows each IANA release. Node's varies by build and is often outdated.

/** The release of the IANA database, such as `2026f`. Releases sort by date when compared as text. */
export const ZONE_DATA = moment.tz.dataVersion;

/** Valid zones with no summer time. People who write them nearly always mean a zone that has it. */
const MISLEADING: Record<string, string> = {
  EST: 'America/New_York, or America/Panama',
  MST: 'America/Denver, or America/Phoenix',
};

/** A time zone's offsets. */
export class Zone {
  readonly name: string;
  /** When each offset ends. The last never does. */
  readonly #ends: number[];
  readonly #offsets: number[];
  #last = 0;

  constructor(name: string) {
    const { untils, offsets } = moment.tz.zone(name)!;
    this.name = name;
    this.#ends = untils;
    this.#offsets = offsets.map((minutesWest) => Math.round(-minutesWest * MINUTE) || 0);
  }

  offsetAt(instant: number): number {
    return this.#offsets[this.#indexAt(instant)]!;
  }

  /** The wall-clock time at an instant, read as if it were UTC. */
  wallAt(instant: number): number {
    return instant + this.offsetAt(instant);
  }

  /** The first clock change later than `after`, up to `through`. */
  changeBetween(after: number, through: number): number | undefined {
    // Some transitions change only the zone's abbreviation.
    for (let index = this.#indexAt(after); this.#ends[index]! <= through; index++)
      if (this.#offsets[index] !== this.#offsets[index + 1]) return this.#ends[index];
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

  /** Walks from the previous index, because nearly every lookup is in the same half year as the one before. */
  #indexAt(instant: number): number {
    while (instant >= this.#ends[this.#last]! && this.#last < this.#ends.length - 1) this.#last++;
    while (this.#last > 0 && instant < this.#ends[this.#last - 1]!) this.#last--;
    return this.#last;
  }
}

export const ZONE_NAMES = moment.tz.names();

const spellings = new Map(ZONE_NAMES.map((name) => [name.toLowerCase(), name]));
const zones = new Map<string, Zone>();

export function isZoneName(text: string): boolean {
  return spellings.has(text.toLowerCase());
}

/** In any letter case. */
export function zoneNamed(text: string): Zone {
  const name = zones.has(text) ? text : requireKnown(text);
  if (!zones.has(name)) zones.set(name, new Zone(name));
  return zones.get(name)!;
}

function requireKnown(text: string): string {
  const name = spellings.get(text.toLowerCase());
  if (name && !MISLEADING[name]) return name;
  const cause = name
    ? `never has summer time; use ${MISLEADING[name]} if that is what you mean`
    : text.includes('/')
      ? 'is not a known time zone; use an IANA name such as Europe/London'
      : 'is not an IANA zone name, and abbreviations are ambiguous; use a name such as Europe/London, or UTC';
  throw new Refusal('invalid', `"${text}" ${cause}`);
}
