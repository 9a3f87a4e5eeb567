import type { StoredRecord } from '../../store/format/record.ts';
import { loadSchedules } from '../../store/schedules/load.ts';
import { findRecord } from '../../store/history/records.ts';
import { restoreClaim } from '../../store/leases/restore.ts';
import { type Stretch, stretchOf } from '../../timing/stretch.ts';
import { timingOf } from '../../timing/timing.ts';
import type { Grant } from './claimer.ts';
import type { Context } from '../context.ts';

/**
 * Redis was reset and forgot a claim whose action did start. This makes a record for its true outcome, once the
 * cursor has passed the instant again. Returns whether the outcome is still worth settling.
 */
export async function restoreMissingClaim(
  { store, id: instance, log }: Context,
  { ticket, sequence }: Grant,
): Promise<boolean> {
  const { id, name, row, manual, scheduledFor } = ticket;
  const { entries } = await loadSchedules(store, [name]);
  const found = await findRecord(store, id);
  if (found?.occurrence.outcome === 'pending') return true;
  if (found && (found.occurrence.outcome !== 'lost' || found.occurrence.instance)) {
    log.error({ id }, `the outcome of ${id} cannot be stored: since Redis was reset, it has another record`);
    return false;
  }
  await restoreClaim(
    store,
    {
      id,
      name,
      instance,
      sequence,
      at: manual?.at ?? scheduledFor,
      revision: row.revision,
      tags: row.definition.tags,
      origin: manual?.origin,
      resolves: manual?.resolves,
    },
    {
      covering: found,
      parts: found ? partsAround(found, scheduledFor) : [],
      highest: entries[0]?.state?.highest ?? 0,
    },
  );
  return true;
}

/** What is left of a lost stretch without one of its instants. */
function partsAround({ occurrence, origin, at: through }: StoredRecord, instant: number): Stretch[] {
  if (!origin.timing) return [];
  const timing = timingOf(origin.timing);
  const first = Date.parse(occurrence.scheduledFor);
  const next = timing({ at: instant });
  return [
    ...(first < instant ? [stretchOf(timing, { at: first }, instant - 1)] : []),
    ...(next && next.at <= through ? [stretchOf(timing, next, through)] : []),
  ];
}
