import { toIso } from '../../model/iso.ts';
import {
  hasBegun,
  type Health,
  type Pause,
  pauseAt,
  type PauseView,
  type ScheduleStatus,
} from '../../model/schedule.ts';
import type { ScheduleRow, StoredSchedule } from '../../store/format/schedule.ts';
import { latestRecords } from '../../store/history/records.ts';
import type { Store } from '../../store/store.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { firstToRun, timingOfRow } from '../already-ran.ts';
import type { Schedule } from '../definition.ts';

export type ScheduleView = Schedule & ScheduleStatus;

export async function viewsOf(store: Store, schedules: StoredSchedule[]): Promise<ScheduleView[]> {
  const latest = await latestRecords(
    store,
    schedules.map(({ row }) => row.definition.name),
    1,
  );
  const now = store.clock.now();
  return schedules.map((schedule, index) => {
    const { row, state } = schedule;
    return {
      ...(row.definition as Schedule),
      revision: row.revision,
      source: row.source,
      createdAt: toIso(row.createdAt),
      updatedAt: toIso(row.updatedAt),
      nextAt: nextToRun(schedule, now),
      paused: pausedView(row.pauses ?? [], now),
      plannedPauses: (row.pauses ?? [])
        .filter((pause) => !hasBegun(pause, now))
        .toSorted((a, b) => a.since - b.since)
        .map((pause) => ({ ...pauseView(pause), firstSkipped: firstSkippedBy(pause, row) })),
      unresolved: state.unresolved,
      waiting: schedule.wait?.waiting ?? null,
      health: state.health as Health,
      lastOccurrence: latest[index]![0]?.occurrence ?? null,
      lastSuccessAt: state.succeededAt ? toIso(state.succeededAt) : null,
    };
  });
}

function pausedView(pauses: Pause[], now: number): ScheduleStatus['paused'] {
  const last = pauseAt(pauses, now);
  if (!last) return null;
  const others = pauses
    .filter((pause) => pause !== last && hasBegun(pause, now) && (pause.until ?? Infinity) > now)
    .map(pauseView);
  return { ...pauseView(last), others: others.length > 0 ? others : undefined };
}

function pauseView({ by, since, until, note, tag }: Pause): PauseView {
  return { by, since: toIso(since), until: until ? toIso(until) : undefined, tag, note };
}

function firstSkippedBy({ since, until = Infinity }: Pause, row: ScheduleRow): string | undefined {
  const jitter = jitterOf(row.definition);
  const first = timingOfRow(row)({ at: since - jitter - 1 });
  return first && first.at + jitter < until ? toIso(first.at) : undefined;
}

/** The next instant that is neither paused nor in a period that has already run. */
export function nextToRun({ row, state: { cursor } }: StoredSchedule, now: number): string | null {
  const jitter = jitterOf(row.definition);
  for (let from = cursor; ;) {
    const { after } = firstToRun(row, from);
    const pause = after !== null && pauseAt(row.pauses, Math.max(Date.parse(after) + jitter, now));
    if (!pause) return after;
    if (pause.until === undefined) return null;
    from = timingOfRow(row)({ at: pause.until - jitter - 1 });
  }
}
