import { pagesOf } from '../../model/page.ts';
import { toIso } from '../../model/iso.ts';
import { LIMITS } from '../../model/limits.ts';
import { scheduledId } from '../../model/occurrence-id.ts';
import {
  isUnresolved,
  type Occurrence,
  type Span,
  spanOf,
  type StretchItem,
} from '../../model/occurrence.ts';
import type { Definition } from '../../model/schedule.ts';
import type { ScheduleRow } from '../../store/format/schedule.ts';
import { readMarks } from '../../store/recovery/resolutions.ts';
import { readChanges } from '../../store/schedules/changes.ts';
import type { Store } from '../../store/store.ts';
import { instantsAfter, type Timing } from '../../timing/timing.ts';
import { timingOfRow } from '../already-ran.ts';

// A stretch stores only its ends. The instants between come from the timing of its revision.

export const ALL_TIME: Span = { from: 0, through: Infinity };

/** Expands one schedule's records into their occurrences. `row` is absent if the schedule has been removed. */
export class Stretches {
  readonly #store: Store;
  readonly #row: ScheduleRow | undefined;

  constructor(store: Store, row: ScheduleRow | undefined) {
    this.#store = store;
    this.#row = row;
  }

  /** Up to `most` of a record's instants in a span. If its timing is no longer known, gives only its first and last. */
  async instants(record: Occurrence, span: Span, most: number): Promise<number[]> {
    const own = spanOf(record);
    const [from, through] = [Math.max(own.from, span.from), Math.min(own.through, span.through)];
    const timing = record.count === 1 ? undefined : await this.#timingOf(record);
    if (!timing)
      return [...new Set([own.from, own.through])].filter((at) => from <= at && at <= through).slice(0, most);
    const instants: number[] = [];
    for (const { at } of instantsAfter(timing, { at: from - 1 }))
      if (at > through || instants.push(at) >= most) break;
    return instants;
  }

  /** Like `instants`, but each item also says whether and how it was resolved. */
  async items(record: Occurrence, span: Span, most: number): Promise<StretchItem[]> {
    const instants = await this.instants(record, span, most);
    const marks = await this.#marks(record, instants);
    return instants.map((instant) => {
      const resolution = marks.get(instant) ?? record.resolution;
      const unresolved = isUnresolved(record) && !resolution;
      return {
        id: scheduledId(record.schedule, instant),
        scheduledFor: toIso(instant),
        unresolved,
        resolution,
      };
    });
  }

  /** Keeps the instants of a record that nobody has dealt with. */
  async outstanding(record: Occurrence, instants: number[]): Promise<number[]> {
    const marks = await this.#marks(record, instants);
    return record.resolution ? [] : instants.filter((instant) => !marks.has(instant));
  }

  async lastOutstanding(record: Occurrence, span: Span): Promise<number | undefined> {
    // The answer is nearly always the record's last instant, so try that before going through them all.
    for (const from of [Math.max(span.from, spanOf(record).through), span.from]) {
      const instants = await this.instants(record, { ...span, from }, LIMITS.catchUp);
      const last = (await this.outstanding(record, instants)).at(-1);
      if (last !== undefined) return last;
    }
    return undefined;
  }

  async #marks({ schedule, count }: Occurrence, instants: number[]): ReturnType<typeof readMarks> {
    if (count === 1 || instants.length === 0) return new Map();
    return readMarks(this.#store, schedule, { from: instants[0]!, through: instants.at(-1)! });
  }

  async #timingOf(record: Occurrence): Promise<Timing | undefined> {
    const row = this.#row;
    const definition = row?.revision === record.revision ? row.definition : await this.#definitionOf(record);
    if (!row || !definition) return undefined;
    const timing = timingOfRow({ ...row, definition });
    const callsFor = (at: number): boolean => timing({ at: at - 1 })?.at === at;
    return Object.values(spanOf(record)).every(callsFor) ? timing : undefined;
  }

  async #definitionOf({ schedule, revision }: Occurrence): Promise<Definition | undefined> {
    for await (const changes of pagesOf((page) => readChanges(this.#store, schedule, page), 20)) {
      const found = changes.find((change) => change.revision === revision && change.definition);
      if (found) return found.definition;
    }
    return undefined;
  }
}
