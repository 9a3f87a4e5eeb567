import { DAY, MINUTE } from '../../model/duration.ts';
import { pauseAt } from '../../model/schedule.ts';
import { loadSchedules } from '../../store/schedules/load.ts';
import { sampleSchedules } from '../../store/schedules/sample.ts';
import type { Store } from '../../store/store.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { type Timing, timingOf } from '../../timing/timing.ts';

export const SLOT = 15 * MINUTE;
const SLOTS = DAY / SLOT;
export const FORECAST_SAMPLE = 2000;

export interface Forecast {
  from: number;
  /** For each quarter of an hour, how many schedules start in it. */
  slots: number[];
  /** The seconds in which the most schedules start together, fullest first. */
  crowds: { at: number; count: number }[];
  /** The counts are scaled up from a sample. */
  estimated: boolean;
}

/** The next 24 hours. Beyond a few thousand schedules it works from a sample, so it costs the same for a million. */
export async function forecast(store: Store): Promise<Forecast> {
  const { rows, scale } = await sampleSchedules(store, FORECAST_SAMPLE);
  // This also makes the rows' calendars known.
  const { now } = await loadSchedules(store, []);
  const from = Math.floor(now / SLOT) * SLOT;
  const slots = Array.from({ length: SLOTS }, () => 0);
  const seconds = new Map<number, number>();
  const known = new Map<Timing, number[]>();

  for (const { definition, pauses } of rows) {
    const timing = timingOf(definition);
    if (!known.has(timing)) known.set(timing, firstInEachSlot(timing, now, from + DAY));
    const jitter = jitterOf(definition);
    for (const instant of known.get(timing)!) {
      const start = instant + jitter;
      if (start >= from + DAY || pauseAt(pauses, start)) continue;
      slots[Math.floor((start - from) / SLOT)]! += scale;
      const second = Math.floor(start / 1000) * 1000;
      seconds.set(second, (seconds.get(second) ?? 0) + scale);
    }
  }
  const crowds = [...seconds]
    .map(([at, count]) => ({ at, count: Math.round(count) }))
    .filter(({ count }) => count > Math.ceil(scale));
  return {
    from,
    slots: slots.map(Math.round),
    crowds: crowds.toSorted((a, b) => b.count - a.count || a.at - b.at).slice(0, 3),
    estimated: scale > 1,
  };
}

function firstInEachSlot(timing: Timing, after: number, end: number): number[] {
  const instants: number[] = [];
  for (
    let next = timing({ at: after });
    next && next.at < end;
    next = timing({ at: (Math.floor(next.at / SLOT) + 1) * SLOT - 1 })
  ) {
    instants.push(next.at);
  }
  return instants;
}
