import { type Caller, trusted } from '../../model/access.ts';
import { MINUTE } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';
import { instantOf, scheduledId } from '../../model/occurrence-id.ts';
import { mayHaveRun, type Occurrence } from '../../model/occurrence.ts';
import { pagesOf } from '../../model/page.ts';
import { cancelOccurrence } from '../../store/firing/manual.ts';
import type { StoredRecord } from '../../store/format/record.ts';
import type { StoredSchedule } from '../../store/format/schedule.ts';
import { allHistory, recordsAfter } from '../../store/history/history.ts';
import { readTotals } from '../../store/history/totals.ts';
import { listCatchUps, stopCatchUp } from '../../store/recovery/catch-ups.ts';
import { finishRewindScript, allNames } from '../../store/schedules/rewind.ts';
import type { Kept, Retiming } from '../../store/schedules/put.ts';
import type { Store } from '../../store/store.ts';
import { timingOfRow } from '../already-ran.ts';
import { isAhead } from '../store-obstacle.ts';
import { type InForce, passedIn, timingsAhead } from './passed-early.ts';
import { revise } from './revise.ts';

const MOST_LISTED = 1000;

export interface Rewind {
  /** The latest time at which the store was written. Null if that time is not in the future; then nothing is done. */
  aheadUntil: string | null;
  /** How many schedules are brought back to the present. */
  schedules: number;
  /** How many records there are of occurrences that ran, or may have, under instants that are still to come. */
  ranEarly: number;
  /** The first thousand of those records. None of their occurrences runs again. */
  items: Occurrence[];
}

/** After Redis's clock was ahead, brings every cursor back to the present. It is safe to repeat. */
export async function rewind(
  store: Store,
  { caller, dryRun }: { caller: Caller; dryRun: boolean },
): Promise<Rewind> {
  const totals = await readTotals(store);
  const report: Rewind = { aheadUntil: null, schedules: 0, ranEarly: 0, items: [] };
  if (!isAhead(totals)) return report;
  report.aheadUntil = toIso(totals.writtenAt);
  if (!dryRun) await callOffRuns(store, caller, totals.now);

  for await (const names of allNames(store)) {
    const { result } = await revise(
      store,
      { names, caller: trusted(caller.name), dryRun },
      async (entries, draft) => {
        const found: Occurrence[][] = [];
        for (const entry of entries) {
          const { row, state } = entry;
          if (!row || !state || (state.highest <= draft.now && row.updatedAt <= draft.now)) continue;
          const future = await recordsAfter(store, entry.name, draft.now);
          const timings = await timingsAhead(store, row, draft.now);
          const rewound = rewindSchedule({ row, state }, future, timings, draft.now);
          draft.add(entry, rewound.row, 'rewound').retiming = rewound.retiming;
          found.push(future.map(({ occurrence }) => occurrence).filter(mayHaveRun));
        }
        return found;
      },
    );
    report.schedules += result.length;
    for (const ran of result) {
      report.ranEarly += ran.length;
      report.items.push(...ran.slice(0, MOST_LISTED - report.items.length));
    }
  }
  if (!dryRun) await store.run(finishRewindScript, {});
  return report;
}

/** Stops catch-ups, and cancels manual runs that have not started. Both would wait for a time on the wrong clock. */
async function callOffRuns(store: Store, { name: by }: Caller, now: number): Promise<void> {
  for await (const catchUps of pagesOf((page) => listCatchUps(store, page), 1000))
    for (const catchUp of catchUps) if (!catchUp.finishedAt) await stopCatchUp(store, catchUp, by);
  // The margin spares runs that are requested during the rewind.
  for await (const runs of allHistory(store, { outcome: ['pending'], since: now + MINUTE }))
    for (const { id } of runs) await cancelOccurrence(store, id, by);
}

/**
 * Drops the future records of what was never started, so that those instants can fire. Every other instant up to the
 * highest stays passed, whether or not its record is still there. `future` is oldest first.
 */
function rewindSchedule(
  { row, state }: StoredSchedule,
  future: StoredRecord[],
  timings: InForce[],
  now: number,
): { row: StoredSchedule['row']; retiming: Retiming } {
  const dropped = future.filter(
    ({ occurrence }) => occurrence.trigger === 'schedule' && !occurrence.instance,
  );
  const passedEarly = (row.passedEarly ?? []).filter(({ through }) => through > now);
  // A schedule that was created under the wrong clock passed nothing before that.
  let from = Math.max(now + 1, row.createdAt);
  for (const { occurrence, at } of dropped) {
    const first = Date.parse(occurrence.scheduledFor);
    if (first > from) passedEarly.push(...passedIn(timings, from, first - 1));
    // If Redis was also reset, the last instant of its `lost` record is the one that may have run.
    from = Math.max(from, mayHaveRun(occurrence) ? at : at + 1);
  }
  // A schedule with no future record passed nothing: its highest instant is only the floor that it began with.
  if (future.length > 0 && state.highest >= from) passedEarly.push(...passedIn(timings, from, state.highest));

  // A manual run may have done an instant's work. That instant stays passed and keeps its record.
  const keep: Kept[] = [];
  for (const at of doneByHand(future)) {
    const record = dropped.find((each) => Date.parse(each.occurrence.scheduledFor) <= at && at <= each.at);
    if (record) keep.push({ id: scheduledId(row.definition.name, at), at, copyOf: record.occurrence.id });
    if ((record || at > now) && !passedEarly.some(({ timing }) => timing.at === toIso(at)))
      passedEarly.push({ timing: { at: toIso(at), timezone: 'UTC', enabled: true }, from: at, through: at });
  }

  const rewound = {
    ...row,
    createdAt: Math.min(row.createdAt, now),
    updatedAt: Math.min(row.updatedAt, now),
    deletedAt: row.deletedAt && Math.min(row.deletedAt, now),
    retimed: row.retimed && { ...row.retimed, after: Math.min(row.retimed.after, now) },
    pauses: row.pauses?.map((pause) =>
      pause.planned ? pause : { ...pause, since: Math.min(pause.since, now) },
    ),
    passedEarly: passedEarly.length > 0 ? passedEarly : undefined,
  };
  // A stretch that began in the real past is recorded again, up to the real present.
  const highest = Math.min(
    state.highest,
    now,
    ...dropped.slice(0, 1).map(({ occurrence }) => Date.parse(occurrence.scheduledFor) - 1),
  );
  const resumeAfter = state.highest > now ? highest : Math.min(now, (state.cursor?.at ?? Infinity) - 1);
  const cursor = row.deletedAt ? undefined : timingOfRow(rewound)({ at: resumeAfter });
  return {
    row: rewound,
    retiming: {
      overdue: [],
      passed: [],
      candidates: cursor ? [cursor] : [],
      seen: { highest: state.highest, runs: state.runs },
      rewind: { highest, drop: dropped.map(({ occurrence }) => occurrence.id), keep },
    },
  };
}

/** The instants whose work a manual run may have done. */
function doneByHand(records: StoredRecord[]): Set<number> {
  return new Set(
    records.flatMap(
      ({ occurrence }) => (occurrence.for && mayHaveRun(occurrence) && instantOf(occurrence.for)) || [],
    ),
  );
}
