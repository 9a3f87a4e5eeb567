import { DAY } from '../../model/duration.ts';
import type { Cursor, TimingFields } from '../../model/schedule.ts';
import type { Move } from '../../store/format/move.ts';
import type { Done, ScheduleRow, StoredSchedule } from '../../store/format/schedule.ts';
import { dayOfWall } from '../../timing/calendars/days.ts';
import { dutyOf } from '../../timing/calendars/duties.ts';
import { dateIn } from '../../timing/instant.ts';
import { LONGEST_PERIOD, periodOf, rolls } from '../../timing/period.ts';
import { stretchOf } from '../../timing/stretch.ts';
import { timingOf } from '../../timing/timing.ts';
import { zoneNamed } from '../../timing/zone.ts';
import { alreadyRanOn } from '../already-ran.ts';
import type { Moment } from '../decide.ts';
import { verdictOnDropped } from './periods.ts';

// A calendar can move work that periods cannot identify: a one-off, one of several business days, or a day with several
// times. If only the days have changed, each instant is identified by its duty, so no work is repeated or dropped.

function onlyMovesDays(old: TimingFields, next: TimingFields): boolean {
  const isSame = (['cron', 'every', 'at', 'timezone'] as const).every((field) => old[field] === next[field]);
  const lacksPeriod = (fields: TimingFields): boolean =>
    fields.businessDay === undefined ? rolls(fields) && !periodOf(fields) : periodOf(fields) !== 'month';
  return isSame && (lacksPeriod(old) || lacksPeriod(next));
}

/** The first instant of each day, with the last moment of that day, up to `through`. */
function* daysOf(
  fields: TimingFields,
  after: number,
  through: number,
): Generator<{ first: Cursor; end: number }> {
  const [timing, zone] = [timingOf(fields), zoneNamed(fields.timezone)];
  for (let first = timing({ at: after }); first && first.at <= through;) {
    const midnight = zone.firstReach((dayOfWall(zone.wallAt(first.at)) + 1) * DAY);
    const end = Math.max(Math.min(midnight - 1, through), first.at);
    yield { first, end };
    first = timing({ at: end });
  }
}

/** The recent duties that have a record already. */
export function doneBy({ row, state }: StoredSchedule, next: TimingFields, now: number): Done | undefined {
  const { definition, createdAt, done } = row;
  if (!onlyMovesDays(definition, next)) return undefined;
  // A one-off has one duty, however long ago that was.
  const [since, after] =
    definition.at === undefined
      ? [now - LONGEST_PERIOD, done?.through ?? createdAt]
      : [0, done?.through ?? 0];
  const duties = (done?.duties ?? []).filter(({ date }) => Date.parse(date) >= since - DAY);
  for (const { first, end } of daysOf(definition, Math.max(since, after), state.highest)) {
    const [{ time }, date] = [dutyOf(definition, end), dateIn(definition.timezone, first.at)];
    duties.push(...dutyOf(definition, first.at).keys.map((key) => ({ key, time, date })));
  }
  return { through: state.highest, duties };
}

/** The new timing's past instants whose duties the old timing had yet to do, from its instant `oldNext` on. */
export function droppedDuties(old: ScheduleRow, row: ScheduleRow, oldNext: number, moment: Moment): Move[] {
  const [{ definition }, { now }] = [row, moment];
  if (!row.done || definition.at !== undefined) return [];
  const coming = [...daysOf(old.definition, oldNext - 1, now + LONGEST_PERIOD)].map(({ first }) =>
    dutyOf(old.definition, first.at),
  );
  const timing = timingOf(definition);
  return [...daysOf(definition, now - LONGEST_PERIOD, now)].flatMap(({ first, end }) => {
    const { keys } = dutyOf(definition, first.at);
    const counterpart = coming.find((duty) => duty.keys.some((key) => keys.includes(key)));
    let from: Cursor | undefined = counterpart && first;
    while (
      from &&
      from.at <= end &&
      (dutyOf(definition, from.at).time < counterpart!.time || alreadyRanOn(row, from.at))
    )
      from = timing(from);
    if (!from || from.at > end) return [];
    const verdict = verdictOnDropped(row, from.at, moment);
    return { ...stretchOf(timing, from, end), next: undefined, verdict };
  });
}
