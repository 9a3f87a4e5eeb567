import { toIso } from '../model/iso.ts';
import type { Cursor, TimingChange } from '../model/schedule.ts';
import type { ScheduleRow } from '../store/format/schedule.ts';
import { dutyOf } from '../timing/calendars/duties.ts';
import { periodDate, periodOf, periodStart, shorterPeriod } from '../timing/period.ts';
import { type Timing, timingKey, timingOf } from '../timing/timing.ts';

// What a schedule has done ahead of its cursor: under an earlier timing, or under a clock that was ahead.

/** If an earlier timing already did the work of an instant's period or duty, the date on which it did. */
export function alreadyRanOn(row: ScheduleRow, instant: number): string | undefined {
  return dutyDoneOn(row, instant) ?? periodRanOn(row, instant);
}

function dutyDoneOn({ definition, done }: ScheduleRow, instant: number): string | undefined {
  if (!done?.duties.length) return undefined;
  const { keys, time } = dutyOf(definition, instant);
  const dates = keys.map((key) => done.duties.find((duty) => duty.key === key && duty.time >= time)?.date);
  return dates.every(Boolean) ? dates[0] : undefined;
}

function periodRanOn({ definition, retimed }: ScheduleRow, instant: number): string | undefined {
  const own = retimed?.ran.length ? periodOf(definition) : undefined;
  if (!own) return undefined;
  const date = periodDate(definition, instant);
  return retimed!.ran.find((ran) => {
    const period = shorterPeriod(ran.period, own);
    return periodStart(ran.date, period) === periodStart(date, period);
  })?.date;
}

/** The schedule's timing, without the instants that passed while the clock was ahead. */
export function timingOfRow({ definition, passedEarly }: ScheduleRow): Timing {
  const timing = timingOf(definition);
  if (!passedEarly) return timing;
  const ownKey = timingKey({ ...definition, endAt: undefined });
  return (after) => {
    let next = timing(after);
    while (next) {
      const { at } = next;
      const passed = passedEarly.find(
        (each) => each.from <= at && at <= each.through && timingOf(each.timing)({ at: at - 1 })?.at === at,
      );
      if (!passed) break;
      next = timing(timingKey(passed.timing) === ownKey ? { at: passed.through } : next);
    }
    return next;
  };
}

/** From a cursor on: the instants whose period has already run, and the first instant after them. */
export function firstToRun(
  row: ScheduleRow,
  first: Cursor | undefined,
): Pick<TimingChange, 'after' | 'skipped'> {
  const skipped: string[] = [];
  let cursor = first;
  for (; cursor && alreadyRanOn(row, cursor.at); cursor = timingOfRow(row)(cursor))
    skipped.push(toIso(cursor.at));
  return { after: cursor ? toIso(cursor.at) : null, skipped };
}
