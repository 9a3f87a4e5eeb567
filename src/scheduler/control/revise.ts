import type { Caller } from '../../model/access.ts';
import { Refusal } from '../../model/refusal.ts';
import type { TimingChange } from '../../model/schedule.ts';
import type { Entry } from '../../store/schedules/load.ts';
import { putSchedules } from '../../store/schedules/put.ts';
import type { Store } from '../../store/store.ts';
import { Draft } from './draft.ts';
import { type Changes, checkLinks } from './links.ts';
import { requirePermitted } from './permissions.ts';
import { REACH } from './retime.ts';
import { loadForEdit, retimeAll } from './retime-all.ts';
import { isLarge, putStaged, untilNoneStaged } from './staged.ts';

const MOST_TRIES = 20;

export interface Revision<Result> {
  result: Result;
  /** By name, for each schedule that got a new timing. */
  timings: Map<string, TimingChange>;
}

/**
 * Loads some schedules, has `edit` draft changes to them, and writes all the changes or none. Starts over if the
 * schedules changed meanwhile.
 */
export async function revise<Result>(
  store: Store,
  {
    names,
    caller,
    dryRun,
    pathOf = (_, field): string => field,
  }: { names: string[]; caller: Caller; dryRun?: boolean; pathOf?: Changes['pathOf'] },
  edit: (entries: Entry[], draft: Draft) => Result | Promise<Result>,
): Promise<Revision<Result>> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    let snapshot = await loadForEdit(store, names);
    while (snapshot.isStaging) snapshot = await untilNoneStaged(store).then(() => loadForEdit(store, names));
    const draft = new Draft(snapshot.now, caller);
    const result = await edit(snapshot.entries, draft);
    await requirePermitted(store, draft, pathOf);
    const { puts, limits, calendars, entries } = draft;
    const links = await checkLinks(store, { puts, limits, calendars, pathOf }, snapshot.afterEdits);
    if (!dryRun && isLarge(puts)) {
      const timings = await putStaged(store, puts, { links, entries });
      if (timings) return { result, timings };
      continue;
    }
    const timings = await retimeAll(store, puts, snapshot);
    if (dryRun || puts.length + entries.length === 0) return { result, timings };
    const answer = await putSchedules(store, puts, { links, validThrough: snapshot.now + REACH, entries });
    if (answer === 'written') return { result, timings };
  }
  throw new Refusal(
    'conflict',
    'others kept changing these schedules at the same moment; nothing was written, so try again',
  );
}
