import { type CalendarDefinition, calendarIn, type CalendarView, isBuiltIn } from '../../model/calendar.ts';
import { DAY } from '../../model/duration.ts';
import { LIMITS } from '../../model/limits.ts';
import { Refusal, refuseFields } from '../../model/refusal.ts';
import { listOf, type TimingFields } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import { type CalendarRow, readCalendars } from '../../store/calendars/calendars.ts';
import type { CalendarChange } from '../../store/schedules/put.ts';
import type { Store } from '../../store/store.ts';
import { calendarOf, noSuchCalendar, versionCalendars } from '../../timing/calendars/calendar.ts';
import { pinCalendars, withVersions } from '../../timing/calendars/pin.ts';

/** The user-defined calendars as one change sees them: the stored calendars, with the change's own edits applied. */
export class CalendarBook {
  /** The change is written only if no calendar was written since this stamp. Absent if it involves no calendar. */
  readonly stamp: string | undefined;
  readonly stored: Map<string, CalendarView>;
  readonly changes: CalendarChange[] = [];
  readonly #versions: Map<string, string>;

  private constructor({ stamp, views }: { stamp?: string; views: Map<string, CalendarView> }) {
    this.stamp = stamp;
    this.stored = views;
    this.#versions = new Map([...views].map(([name, { version }]) => [name, version]));
  }

  /** A book of all the calendars, which is needed to change any of them. */
  static async ofAll(store: Store): Promise<CalendarBook> {
    return new CalendarBook(await readCalendars(store));
  }

  /** A book of only the calendars that some timings name, which is usually none. */
  static async for(store: Store, timings: Pick<TimingFields, 'calendar'>[]): Promise<CalendarBook> {
    const names = [...new Set(timings.flatMap(({ calendar }) => listOf(calendar)))].filter(
      (name) => !isBuiltIn(name),
    );
    if (names.length === 0) return new CalendarBook({ views: new Map() });
    const found = await readCalendars(store, names);
    // If a name is unknown, load all the calendars so that the error can suggest one.
    return found.views.size < names.length ? CalendarBook.ofAll(store) : new CalendarBook(found);
  }

  /** A timing with the present version of each calendar that it names. `field` is for a message. */
  pin<Fields extends TimingFields>(fields: Fields, field: string): Fields {
    return pinCalendars(fields, this.#versions, field);
  }

  /** Like `pin`, but for a stored timing, which is not checked again. */
  withVersions<Fields extends TimingFields>(fields: Fields): Fields {
    return withVersions(fields, this.#versions, 'calendar');
  }

  /** Defines and deletes calendars. Call it only once. A calendar that includes a changed calendar changes too. */
  rewrite(
    {
      defined,
      deleted,
    }: { defined: Map<string, CalendarDefinition & Omit<CalendarRow, 'version'>>; deleted: string[] },
    pathOf: (name: string) => string,
  ): void {
    const rows = new Map<string, Omit<CalendarRow, 'version'>>([...this.stored, ...defined]);
    for (const name of deleted) rows.delete(name);
    if (rows.size > LIMITS.calendars)
      throw new Refusal('too_large', `there may be at most ${amount(LIMITS.calendars, 'calendar')}`);
    for (const name of deleted) {
      const includer = [...rows].find(([, { include }]) => listOf(include).includes(name))?.[0];
      if (includer)
        throw new Refusal(
          'conflict',
          `the calendar "${name}" cannot be deleted, because "${includer}" includes it`,
        );
      this.#versions.delete(name);
      this.changes.push({ name });
    }

    const definitions = new Map([...rows].map(([name, row]) => [name, calendarIn(row)]));
    for (const [name, { rules, version }] of versionCalendars(definitions, pathOf)) {
      if (version === this.stored.get(name)?.version) continue;
      this.#versions.set(name, version);
      const { source, updatedAt, updatedBy } = defined.get(name) ?? {
        ...[...defined.values()][0]!,
        source: rows.get(name)!.source,
      };
      const row: CalendarRow = { ...definitions.get(name)!, source, updatedAt, updatedBy, version };
      const { through } = calendarOf({ calendar: name, calendarVersions: { [name]: version } });
      const lastDayAt = Number.isFinite(through) ? through * DAY : undefined;
      this.changes.push({ name, version, row: JSON.stringify(row), rules: JSON.stringify(rules), lastDayAt });
    }
  }

  require(name: string): CalendarView {
    const found = this.stored.get(name);
    if (found) return found;
    if (isBuiltIn(name))
      throw refuseFields(
        [{ field: 'name', message: `"${name}" is built in, and has no definition` }],
        'not_found',
      );
    throw new Refusal('not_found', noSuchCalendar(name.slice(0, 200), [...this.stored.keys()]));
  }
}
