import { name as nameField } from '../../model/fields.ts';
import { toIso } from '../../model/iso.ts';
import { isOccurrenceId, scheduleOf } from '../../model/occurrence-id.ts';
import { Refusal } from '../../model/refusal.ts';
import { waitsFor } from '../../model/waiting.ts';
import type { StoredRecord } from '../../store/format/record.ts';
import type { StoredSchedule } from '../../store/format/schedule.ts';
import { isLive, loadSchedules, type Entry } from '../../store/schedules/load.ts';
import { findRecord } from '../../store/history/records.ts';
import type { Store } from '../../store/store.ts';

export function noSuchSchedule(name: string): Refusal {
  return new Refusal('not_found', `there is no schedule named "${name.slice(0, 200)}"`);
}

/** Text that cannot be a name never reaches the store. */
export function requireName(name: string): string {
  if (!nameField.safeParse(name).success) throw noSuchSchedule(name);
  return name;
}

export function requireLive(entry: Entry): Entry & StoredSchedule {
  if (isLive(entry)) return entry;
  const { deletedAt, deletedBy } = entry.row ?? {};
  const deletion =
    deletedAt && `; it was deleted${deletedBy ? ` by ${deletedBy}` : ''} at ${toIso(deletedAt)}`;
  throw new Refusal('not_found', noSuchSchedule(entry.name).message + (deletion ?? ''));
}

/** A schedule, with the last reset at the moment when it was read. */
export interface CurrentSchedule extends StoredSchedule {
  resetThrough: number;
}

export async function requireSchedule(store: Store, name: string): Promise<CurrentSchedule> {
  const { entries, resetThrough } = await loadSchedules(store, [requireName(name)]);
  return { ...requireLive(entries[0]!), resetThrough };
}

/** For a filter, so that a mistyped name does not look like "nothing to do". A deleted schedule is still known. */
export async function requireKnown(store: Store, name: string | undefined): Promise<void> {
  if (name !== undefined && !(await loadSchedules(store, [name])).entries[0]!.state)
    throw noSuchSchedule(name);
}

/** The record with this id, or the stretch that covers it. */
export async function requireRecord(store: Store, id: string): Promise<StoredRecord> {
  const wellFormed = isOccurrenceId(id) && nameField.safeParse(scheduleOf(id)).success;
  const record = wellFormed ? await findRecord(store, id) : undefined;
  if (record) return record;
  const wait = wellFormed ? (await loadSchedules(store, [scheduleOf(id)])).entries[0]!.wait : undefined;
  throw new Refusal(
    'not_found',
    wait?.waiting.id === id
      ? `${id} has no record yet: it waits for ${waitsFor(wait.waiting)}. To skip it, pause its schedule`
      : `there is no occurrence with the id "${id.slice(0, 200)}"`,
  );
}
