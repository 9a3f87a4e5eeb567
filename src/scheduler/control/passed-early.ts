import { type TimingFields, timingIn } from '../../model/schedule.ts';
import type { PassedEarly, ScheduleRow } from '../../store/format/schedule.ts';
import { readChanges } from '../../store/schedules/changes.ts';
import type { Store } from '../../store/store.ts';
import { stretchOf } from '../../timing/stretch.ts';
import { timingOf } from '../../timing/timing.ts';
import { REACH } from './retime.ts';

const ALL_CHANGES = { limit: 1000 };

/** A timing, and the span in which the schedule may have followed it. */
export interface InForce {
  timing: TimingFields;
  from: number;
  through: number;
}

/** The timings that a schedule had while the clock was ahead of `now`. */
export async function timingsAhead(store: Store, row: ScheduleRow, now: number): Promise<InForce[]> {
  if (row.updatedAt <= now) return [{ timing: row.definition, from: 0, through: Infinity }];
  const timings: InForce[] = [];
  let [through, isPast] = [Infinity, false];
  for (const change of (await readChanges(store, row.definition.name, ALL_CHANGES)).items) {
    const [at, timing] = [Date.parse(change.at), change.definition];
    isPast ||= at <= now;
    if (!timing && change.type !== 'deleted') continue;
    // A one-off fires even if it is a little past when it is registered.
    if (timing) timings.push({ timing, from: isPast || timing.at ? 0 : at, through });
    if (isPast) return timings;
    through = at + REACH;
  }
  return timings;
}

/** The instants that some timings called for in a span of time. */
export function passedIn(timings: InForce[], from: number, through: number): PassedEarly[] {
  return timings.flatMap((each) => {
    const [timing, bound] = [timingOf(each.timing), Math.min(through, each.through)];
    const first = timing({ at: Math.max(from, each.from) - 1 });
    if (!first || first.at > bound) return [];
    return {
      timing: { ...timingIn(each.timing), endAt: undefined },
      from: first.at,
      through: stretchOf(timing, first, bound).through,
    };
  });
}
