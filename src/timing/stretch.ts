import { MOST_COUNTED } from '../model/occurrence.ts';
import type { Cursor } from '../model/schedule.ts';
import type { Timing } from './timing.ts';

/** Consecutive instants of one timing. */
export interface Stretch {
  from: number;
  through: number;
  /** Null past `MOST_COUNTED`. */
  count: number | null;
  next: Cursor | undefined;
}

// Caches each timing's last answer. After an outage, all the schedules that share a timing ask for the same stretch.
const lastAnswers = new WeakMap<Timing, { first: Cursor; stretch: Stretch }>();

/** The instant `first`, and those that follow it up to `bound`. */
export function stretchOf(timing: Timing, first: Cursor, bound: number): Stretch {
  const last = lastAnswers.get(timing);
  if (last?.first.at === first.at && last.first.wall === first.wall && endsAt(last.stretch, bound))
    return last.stretch;
  let [through, next, count] = [first, timing(first), 1];
  while (next && next.at <= bound) {
    through = ++count > MOST_COUNTED ? lastUpTo(timing, next, bound) : next;
    next = timing(through);
  }
  const stretch = { from: first.at, through: through.at, count: count > MOST_COUNTED ? null : count, next };
  lastAnswers.set(timing, { first, stretch });
  return stretch;
}

function endsAt({ through, next }: Stretch, bound: number): boolean {
  return through <= bound && bound < (next?.at ?? Infinity);
}

/** Bisects, so that a year's outage of a per-second schedule costs a few dozen steps. */
function lastUpTo(timing: Timing, known: Cursor, bound: number): Cursor {
  let last = known;
  for (let high = bound; last.at < high;) {
    const middle = Math.floor((last.at + high) / 2);
    const next = timing({ at: middle });
    if (next && next.at <= bound) last = next;
    else high = middle;
  }
  return last;
}
