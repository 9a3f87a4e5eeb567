import { DAY } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';
import { mayHaveRun, type Occurrence, type Verdict } from '../../model/occurrence.ts';
import { type Period, pauseAt, timingIn } from '../../model/schedule.ts';
import { LOST_IN_RESET, missedByEdit, paused } from '../../model/verdicts.ts';
import { type Move, singleMove } from '../../store/format/move.ts';
import type { StoredRecord } from '../../store/format/record.ts';
import type { EarlierPeriod, Retimed, ScheduleRow, StoredSchedule } from '../../store/format/schedule.ts';
import { latestRecords } from '../../store/history/records.ts';
import type { Store } from '../../store/store.ts';
import { dateIn } from '../../timing/instant.ts';
import { jitterOf } from '../../timing/jitter.ts';
import {
  LONGEST_PERIOD,
  periodDate,
  periodOf,
  periodStart,
  rolls,
  shorterPeriod,
} from '../../timing/period.ts';
import { instantsAfter, timingOf } from '../../timing/timing.ts';
import { alreadyRanOn } from '../already-ran.ts';
import type { Moment } from '../decide.ts';

// An edit neither repeats nor drops a period. docs/schedules.md has the rule, under "Changing a schedule".

const PERIOD_LENGTHS: Record<Period, number> = { day: 3 * DAY, week: 9 * DAY, month: LONGEST_PERIOD };
const RECENT = { usually: 8, most: 1000, schedules: 1000 };
const MOST_EARLIER_PERIODS = 100;

/** By name, the latest records of those schedules that have a period. */
export async function recentRecords(
  store: Store,
  schedules: StoredSchedule[],
): Promise<Map<string, StoredRecord[]>> {
  const periodic = schedules.filter(({ row, state }) => state.highest > 0 && periodOf(row.definition));
  const recent = new Map<string, StoredRecord[]>();
  for (let first = 0; first < periodic.length; first += RECENT.schedules) {
    const names = periodic.slice(first, first + RECENT.schedules).map(({ row }) => row.definition.name);
    for (const [index, records] of (await latestRecords(store, names, RECENT.usually)).entries()) {
      const name = names[index]!;
      // Manual runs, or records from a clock that was ahead, may have crowded out the current period's records.
      const { highest } = periodic[first + index]!.state;
      const crowded =
        records.filter(({ occurrence, at }) => occurrence.trigger === 'manual' || at > highest).length >
        RECENT.usually / 2;
      recent.set(name, crowded ? (await latestRecords(store, [name], RECENT.most))[0]! : records);
    }
  }
  return recent;
}

/** What the row remembers when its timing ends. `overdue` is what the edit itself is about to record. */
export function retimedFrom(
  { row, state }: StoredSchedule,
  next: ScheduleRow['definition'],
  { recent, overdue, now }: { recent: StoredRecord[]; overdue: Move[]; now: number },
): Retimed | undefined {
  const { definition, retimed } = row;
  const [period, nextPeriod, since] = [periodOf(definition), periodOf(next), retimed?.after ?? 0];
  const instants = [
    ...recent
      .filter(({ at, occurrence }) => at > since && didWork(occurrence))
      .map(({ occurrence }) => lastInstantOf(occurrence)),
    ...overdue
      .filter(({ from, verdict }) => from <= now && verdict?.outcome === 'lost')
      .map(({ through }) => through),
  ];
  const ran = [
    ...(retimed?.ran ?? []),
    ...(period ? instants.map((instant) => ({ date: periodDate(definition, instant), period })) : []),
  ].filter((each) => Date.parse(each.date) > now - PERIOD_LENGTHS[each.period]);
  if (!period && ran.length === 0) return undefined;
  return { after: state.highest, period: period && nextPeriod && shorterPeriod(period, nextPeriod), ran };
}

/**
 * The new timing's past instants that lie in a period in which the old timing had yet to fire. `oldNext` is the first
 * instant of the old timing that the edit removes.
 */
export function droppedPeriods(
  old: ScheduleRow,
  row: ScheduleRow,
  { recent, oldNext }: { recent: StoredRecord[]; oldNext: number },
  moment: Moment,
): Move[] {
  const { now } = moment;
  const period = row.retimed?.period;
  if (!period) return [];
  const startIn = ({ definition }: ScheduleRow, instant: number): string =>
    periodStart(periodDate(definition, instant), period);
  const today = ({ definition }: ScheduleRow): string =>
    periodStart(dateIn(definition.timezone, now), period);
  // An occurrence that has rolled forward keeps its period open.
  const [current] = [
    today(old),
    today(row),
    ...(rolls(old.definition) ? [startIn(old, oldNext)] : []),
  ].toSorted() as [string];

  const moves: Move[] = [];
  for (const { at } of instantsAfter(timingOf(row.definition), {
    at: Math.min(now, Date.parse(current)) - PERIOD_LENGTHS[period],
  })) {
    if (at > now) break;
    const start = startIn(row, at);
    if (start < current || start < startIn(old, oldNext) || alreadyRanOn(row, at)) continue;
    // The very same instant may have stood for the period before, in the old zone.
    const taken = recent.find((record) => record.occurrence.trigger === 'schedule' && spans(record, at));
    const instant = taken ? taken.at + 1 : at;
    moves.push(singleMove(instant, verdictOnDropped(row, instant, moment)));
  }
  return moves;
}

/** What is recorded for an instant that an edit has put in the past. */
export function verdictOnDropped(row: ScheduleRow, instant: number, { now, resetThrough }: Moment): Verdict {
  if (instant + jitterOf(row.definition) <= resetThrough) return LOST_IN_RESET;
  const pause = pauseAt(row.pauses, now);
  return pause ? paused(pause) : missedByEdit();
}

/** A row's earlier periods with its current timing added, for when that timing is replaced. */
export function earlierPeriodsOf(row: ScheduleRow): EarlierPeriod[] {
  const [earlier, own] = [row.earlierPeriods ?? [], ownPeriod(row)];
  const isSame =
    JSON.stringify({ ...earlier.at(-1), revision: 0 }) === JSON.stringify({ ...own, revision: 0 });
  return [...(isSame ? earlier.slice(0, -1) : earlier), own].slice(-MOST_EARLIER_PERIODS);
}

function ownPeriod({ revision, definition }: ScheduleRow): EarlierPeriod {
  return {
    revision,
    period: periodOf(definition),
    isOneOff: definition.at !== undefined || undefined,
    timezone: definition.timezone,
    rolled: rolls(definition) ? timingIn(definition) : undefined,
  };
}

/** What `riskAcrossEdit` needs of a schedule's history. */
export async function othersAcrossEdit(store: Store, { row }: StoredSchedule): Promise<Occurrence[]> {
  if (!row.earlierPeriods?.some(({ period, isOneOff }) => period ?? isOneOff)) return [];
  const [records = []] = await latestRecords(store, [row.definition.name], RECENT.most);
  return records.map(({ occurrence }) => occurrence);
}

/** Why a run for an instant could repeat what another timing does for the same period. `original` is its record. */
export function riskAcrossEdit(
  { row, state }: StoredSchedule,
  instant: number,
  original: Occurrence | undefined,
  records: Occurrence[],
): string | undefined {
  const { earlierPeriods } = row;
  if (!earlierPeriods || original?.trigger !== 'schedule') return undefined;
  const timingAt = (revision: number): EarlierPeriod =>
    earlierPeriods.find((earlier) => earlier.revision >= revision) ?? ownPeriod(row);
  const own = timingAt(original.revision);
  if (!own.period) return own.isOneOff && riskOfMovedOneOff(row, original, records);
  /** The period that the instant shares with any of a revision's instants, each in its own timing's zone. */
  const sharedWith = (revision: number, from: number, through: number): Period | undefined => {
    const other = timingAt(revision);
    if (!own.period || !other.period) return undefined;
    const period = shorterPeriod(own.period, other.period);
    const startOf = (at: number): string => periodStart(periodDate(other.rolled ?? other, at), period);
    const start = periodStart(periodDate(own.rolled ?? own, instant), period);
    return startOf(from) <= start && start <= startOf(through) ? period : undefined;
  };

  const next = state.cursor?.at;
  const coming = next && !alreadyRanOn(row, next) && sharedWith(row.revision, next, next);
  if (coming) return `the schedule has been retimed, and will fire for the same ${coming} at ${toIso(next)}`;
  for (const other of records.filter(didWork)) {
    const from = Date.parse(other.scheduledFor);
    if (from === instant || other.id === original.id) continue;
    // A manual run has the timing of the occurrence that it stands in for.
    const { revision } = (other.for && records.find(({ id }) => id === other.for)) || other;
    const period = sharedWith(revision, from, lastInstantOf(other));
    if (period) return `the schedule has been retimed, and ${other.id} was for the same ${period}`;
  }
  return undefined;
}

/** Giving a failed one-off a new time is a way to run it again, so a rerun as well could do its work twice. */
function riskOfMovedOneOff(
  row: ScheduleRow,
  original: Occurrence,
  records: Occurrence[],
): string | undefined {
  const { revision, scheduledFor } = original;
  const later = records.find(
    (other) => other.revision > revision && other.scheduledFor > scheduledFor && didWork(other),
  );
  if (later) return `this one-off was given a new time, and ${later.id} may have done its work`;
  const instant = Date.parse(scheduledFor);
  const at = row.definition.at === undefined ? undefined : timingOf(row.definition)({ at: -1 })?.at;
  const isMoved = at !== undefined && at !== instant && !alreadyRanOn(row, at);
  return isMoved ? `this one-off has since been moved to ${toIso(at)}` : undefined;
}

/**
 * A manual run does a period's work only if it stands in for an occurrence. An acknowledged occurrence counts too,
 * because its work may have been done by hand.
 */
function didWork(occurrence: Occurrence): boolean {
  if (occurrence.resolution?.type === 'acknowledged') return true;
  return (occurrence.trigger === 'schedule' || occurrence.for !== undefined) && mayHaveRun(occurrence);
}

function lastInstantOf({ through, scheduledFor }: Occurrence): number {
  return Date.parse(through ?? scheduledFor);
}

function spans({ occurrence, at }: StoredRecord, instant: number): boolean {
  return Date.parse(occurrence.scheduledFor) <= instant && instant <= at;
}
