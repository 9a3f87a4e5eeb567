import { type Caller, sourceForPut } from '../../model/access.ts';
import type { FieldChange } from '../../model/audit.ts';
import { type CalendarDefinition, calendarIn, type CalendarView } from '../../model/calendar.ts';
import { calendarFields, ownCalendarName } from '../../model/calendar-schema.ts';
import { check } from '../../model/check.ts';
import { toIso } from '../../model/iso.ts';
import type { Page } from '../../model/page.ts';
import { inField, refuseFields } from '../../model/refusal.ts';
import { listOf, type TimingChange } from '../../model/schedule.ts';
import { entryFor } from '../../store/format/audit.ts';
import { pageByName } from '../../store/redis/range.ts';
import type { Store } from '../../store/store.ts';
import { CalendarBook } from './calendar-book.ts';
import { followCalendars, foreseeCalendars } from './follow-calendars.ts';
import type { Applied } from './limits.ts';
import { pageQuery, statedSource } from './requests.ts';
import type { Draft } from './draft.ts';
import { revise } from './revise.ts';

/** The reply to a put. `timings` has each schedule whose next occurrence the put changes. */
export type CalendarPut = CalendarView & { timings: Record<string, TimingChange> };

export type AppliedCalendars = Applied & { differences: Record<string, FieldChange[]> };

/** What can be done with user-defined calendars. */
export class Calendars {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async list(query: unknown): Promise<Page<CalendarView>> {
    const page = check(pageQuery, query);
    const all = [...(await CalendarBook.ofAll(this.#store)).stored.values()];
    return pageByName(page, all);
  }

  async get(name: string): Promise<CalendarView> {
    const calendar = ownCalendarName.safeParse(name).data;
    return (await CalendarBook.for(this.#store, [{ calendar }])).require(name);
  }

  /** Also accepts a calendar as `get` returned it. */
  async put(
    name: string,
    input: object,
    caller: Caller,
  ): Promise<{ created: boolean; calendar: CalendarPut }> {
    inField('name', () => check(ownCalendarName, name));
    const stated = statedSource(input);
    const { source: _, ...fields } = input as { source?: string };
    const definition = check(
      calendarFields,
      'updatedAt' in input ? calendarIn(input as CalendarView) : fields,
    );
    const { result } = await revise(this.#store, { names: [], caller }, async (_entries, draft) => {
      const book = (draft.calendars = await CalendarBook.ofAll(this.#store));
      const owner = book.stored.get(name)?.source;
      const source = sourceForPut(caller, `the calendar "${name}"`, { stated, owner });
      const { created } = applyCalendars(
        draft,
        { calendars: { [name]: definition }, source, prune: false },
        () => 'include',
      );
      return { created: created.length > 0, timings: await foreseeCalendars(this.#store, draft, new Set()) };
    });
    await followCalendars(this.#store);
    return {
      created: result.created,
      calendar: { ...(await this.get(name)), timings: Object.fromEntries(result.timings) },
    };
  }

  async remove(name: string, caller: Caller): Promise<void> {
    await revise(this.#store, { names: [], caller }, async (_, draft) => {
      const book = (draft.calendars = await CalendarBook.ofAll(this.#store));
      book.rewrite({ defined: new Map(), deleted: [book.require(name).name] }, () => 'include');
      draft.entries.push(entryFor(name, 'calendar_deleted', draft.by));
    });
  }
}

/** The part of an apply that concerns calendars. They belong to a source, as schedules do. */
export function applyCalendars(
  draft: Draft,
  {
    calendars,
    source,
    prune,
  }: { calendars: Record<string, CalendarDefinition>; source: string; prune: boolean },
  pathOf = (name: string): string => `calendars.${name}.include`,
): AppliedCalendars {
  const book = draft.calendars!;
  const result: AppliedCalendars = { created: [], updated: [], unchanged: [], deleted: [], differences: {} };
  const defined: Parameters<CalendarBook['rewrite']>[0]['defined'] = new Map();
  for (const [name, calendar] of Object.entries(calendars)) {
    const old = book.stored.get(name);
    const isSame = old && JSON.stringify(calendarIn(old)) === JSON.stringify(calendarIn(calendar));
    if (old && old.source !== source && (prune || !isSame)) {
      const message = `this calendar belongs to the source "${old.source}", not "${source}"; schedules can name it without defining it`;
      throw refuseFields([{ field: `calendars.${name}`, message }], 'conflict');
    }
    result[isSame ? 'unchanged' : old ? 'updated' : 'created'].push(name);
    if (isSame) continue;
    defined.set(name, { ...calendar, source, updatedAt: toIso(draft.now), updatedBy: draft.by });
    const changes = old && (result.differences[name] = changesIn(old, calendar));
    draft.entries.push(entryFor(name, 'calendar_set', draft.by, { changes }));
  }
  for (const [name, old] of prune ? book.stored : []) {
    if (old.source !== source || Object.hasOwn(calendars, name)) continue;
    result.deleted.push(name);
    draft.entries.push(entryFor(name, 'calendar_deleted', draft.by));
  }
  if (defined.size + result.deleted.length > 0) book.rewrite({ defined, deleted: result.deleted }, pathOf);
  return result;
}

/** For each list, `before` has only the items that were removed, and `after` only the items that were added. */
function changesIn(before: CalendarDefinition, after: CalendarDefinition): FieldChange[] {
  const itemsOf = (calendar: CalendarDefinition, field: keyof CalendarDefinition): Set<string> =>
    new Set(
      field === 'closed'
        ? calendar.closed?.map((each) => (typeof each === 'string' ? each : each.date))
        : listOf(calendar[field]),
    );
  return (['include', 'weekend', 'closed', 'open', 'through'] as const).flatMap((field) => {
    const [old, fresh] = [itemsOf(before, field), itemsOf(after, field)];
    const [gone, added] = [
      [...old].filter((item) => !fresh.has(item)),
      [...fresh].filter((item) => !old.has(item)),
    ];
    return gone.length + added.length > 0 ? { field, before: gone, after: added } : [];
  });
}
