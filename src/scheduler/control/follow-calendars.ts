import { type Caller, mayEdit, notYours, trusted } from '../../model/access.ts';
import { Refusal } from '../../model/refusal.ts';
import type { Definition, TimingChange } from '../../model/schedule.ts';
import { portionsOf } from '../../model/portions.ts';
import { staleCalendarsScript } from '../../store/calendars/calendars.ts';
import { namesWithTerm } from '../../store/schedules/catalog.ts';
import { isLive } from '../../store/schedules/load.ts';
import type { Store } from '../../store/store.ts';
import { whyNeverFires } from '../../timing/calendars/pin.ts';
import { timingKey } from '../../timing/timing.ts';
import { CalendarBook } from './calendar-book.ts';
import type { Draft } from './draft.ts';
import { revise } from './revise.ts';

// Editing a calendar also edits its schedules. There may be 50,000, so they are updated a portion at a time, and each
// follows the old version until then. The store lists the calendars with unfinished updates, in case this process dies.

const PORTION = 200;

/**
 * What a change of calendars would do to the schedules that are not `listed`. Refuses a change that ends a schedule.
 */
export async function foreseeCalendars(
  store: Store,
  { calendars, caller }: Draft,
  listed: Set<string>,
): Promise<Map<string, TimingChange>> {
  const book = calendars!;
  const edited = book.changes.filter(({ name, row }) => row && book.stored.has(name)).map(({ name }) => name);
  const names = (await schedulesOf(store, edited)).filter((name) => !listed.has(name));
  const timings = new Map<string, TimingChange>();
  for (const portion of portionsOf(names, PORTION)) {
    const revision = await revise(
      store,
      { names: portion, caller: trusted(caller.name), dryRun: true },
      (entries, draft) => {
        for (const entry of entries.filter(isLive)) {
          requireOwn(caller, entry);
          const definition = repin(draft, book, entry);
          const why = definition && entry.state.cursor && whyNeverFires(definition);
          if (why)
            throw new Refusal('conflict', `with that calendar, "${entry.name}" would be ended, since ${why}`);
        }
      },
    );
    for (const [name, timing] of revision.timings)
      if (timing.before !== timing.after || timing.skipped.length + timing.missed.length > 0)
        timings.set(name, timing);
  }
  return timings;
}

/** Updates schedules to the current versions of calendars that were changed at least `age` ago. Safe to repeat. */
export async function followCalendars(store: Store, age = 0, isWanted = (): boolean => true): Promise<void> {
  for (let stale = await store.run(staleCalendarsScript, { age }); stale.length > 0;) {
    const { stamp, stored } = await CalendarBook.ofAll(store);
    for (const calendar of stale) {
      const [names, by] = [await schedulesOf(store, [calendar]), stored.get(calendar)?.updatedBy ?? ''];
      for (const portion of portionsOf(names, PORTION)) {
        if (!isWanted()) return;
        await revise(store, { names: portion, caller: trusted(by) }, async (entries, draft) => {
          const live = entries.filter(isLive);
          const book = (draft.calendars = await CalendarBook.for(
            store,
            live.map(({ row }) => row.definition),
          ));
          for (const entry of live) repin(draft, book, entry);
        });
      }
    }
    stale = await store.run(staleCalendarsScript, { age, done: stale, stamp });
  }
}

function requireOwn(caller: Caller, { name, row: { source } }: Parameters<Draft['remove']>[0]): void {
  if (caller.permissions && !mayEdit(caller, source))
    throw notYours(caller, `this calendar's edit would change "${name}", which`, source);
}

async function schedulesOf(store: Store, calendars: string[]): Promise<string[]> {
  const lists = await Promise.all(calendars.map((name) => namesWithTerm(store, `calendar:${name}`)));
  return [...new Set(lists.flat())];
}

/** Drafts the edit, and returns the new definition, unless the schedule has the present versions already. */
function repin(
  draft: Draft,
  book: CalendarBook,
  entry: Parameters<Draft['remove']>[0],
): Definition | undefined {
  const { definition, source } = entry.row;
  const pinned = book.withVersions(definition);
  if (timingKey(pinned) === timingKey(definition)) return undefined;
  draft.define(entry, pinned, source);
  return pinned;
}
