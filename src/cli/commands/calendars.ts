import { BUILT_IN_CALENDARS, type CalendarDefinition, calendarIn, isBuiltIn } from '../../model/calendar.ts';
import { calendarFields } from '../../model/calendar-schema.ts';
import { check } from '../../model/check.ts';
import { Refusal, unlessAbsent } from '../../model/refusal.ts';
import { listOf } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import { dateOfDay, dayOn } from '../../timing/calendars/days.ts';
import { calendarOf, versionCalendars, WEEKEND } from '../../timing/calendars/calendar.ts';
import { formatIn } from '../../timing/instant.ts';
import { connect, gather, type RemoteOptions } from '../connect.ts';
import { print, printJson, printRows, printTable, remark } from '../output/print.ts';
import { printRetimed, remarkOnSource } from '../output/schedule.ts';

export async function listCalendars(options: RemoteOptions): Promise<void> {
  const client = await connect(options);
  const { items } = await gather((page) => client.calendars(page));
  if (options.json) return printJson(items);
  if (items.length > 0)
    printTable(
      ['NAME', 'INCLUDES', 'CLOSED', 'THROUGH', 'SCHEDULES', 'SOURCE'],
      items.map(({ name, include, closed = [], through = '', schedules, source }) => [
        name,
        listOf(include).join(','),
        amount(closed.length),
        through,
        amount(schedules),
        source,
      ]),
    );
  remark(`Built in: ${BUILT_IN_CALENDARS.join(', ')}.`);
}

/** Lists a year's closed days, except weekends. A built-in calendar needs no server. */
export async function showCalendar(name: string, options: RemoteOptions & { year?: number }): Promise<void> {
  const { year = new Date().getUTCFullYear() } = options;
  if (year < 1970 || year > 2199) throw new Refusal('invalid', '--year must be 1970 to 2199');
  const calendarVersions: Record<string, string> = {};
  if (!isBuiltIn(name)) {
    const client = await connect(options);
    await client.calendar(name);
    const { items } = await gather((page) => client.calendars(page));
    calendarVersions[name] = versionCalendars(
      new Map(items.map((each) => [each.name, calendarIn(each)])),
      String,
    ).get(name)!.version;
  }
  const calendar = calendarOf({ calendar: name, calendarVersions });
  const closed: { date: string; reason: string }[] = [];
  for (let day = dayOn(year, 1, 1); day < dayOn(year + 1, 1, 1); day++) {
    const reason = calendar.whyClosed(day);
    if (reason && reason !== WEEKEND) closed.push({ date: dateOfDay(day), reason });
  }
  if (options.json) return printJson(closed);
  printRows(closed.map(({ date, reason }) => [formatIn('UTC', Date.parse(date)).slice(0, -6), reason]));
  if (closed.length === 0 && dayOn(year, 1, 1) <= calendar.through)
    remark(`In ${year} it has no closed day except its weekends.`);
  if (Number.isFinite(calendar.through))
    remark(`It covers only the days through ${dateOfDay(calendar.through)}.`);
}

type SetOptions = RemoteOptions & CalendarDefinition & { file?: string; replace?: boolean; source?: string };

export async function setCalendar(
  name: string,
  { server, dataDir, json, file, replace, source, ...given }: SetOptions,
): Promise<void> {
  const client = await connect({ server, dataDir });
  const own = check(calendarFields, given);
  const fresh =
    file === undefined ? own : await (await import('../schedule-file/ical.ts')).withFile(own, file);
  const old = replace ? undefined : await client.calendar(name).catch(unlessAbsent);
  const calendar = await client.putCalendar(name, {
    ...(old ? merged(calendarIn(old), fresh) : fresh),
    source,
  });
  remarkOnSource(calendar);
  if (json) return printJson(calendar);
  const { closed = [], through, schedules, timings } = calendar;
  print(
    `${name}: ${amount(closed.length, 'closed day')} of its own${through ? `, through ${through}` : ''}; named by ${amount(schedules, 'schedule')}`,
  );
  printRetimed(timings);
}

/** Adds the new days to the old ones. Closing a day removes it from `open`, and the other way round. */
function merged(old: CalendarDefinition, fresh: CalendarDefinition): CalendarDefinition {
  const dateOf = (day: string | { date: string }): string => (typeof day === 'string' ? day : day.date);
  const given = new Set([...(fresh.closed ?? []), ...(fresh.open ?? [])].map(dateOf));
  const kept = <Day extends Parameters<typeof dateOf>[0]>(
    before: Day[] = [],
    after: Day[] = [],
  ): Day[] | undefined => {
    const days = [...before.filter((day) => !given.has(dateOf(day))), ...after];
    return days.length > 0 ? days.toSorted((a, b) => dateOf(a).localeCompare(dateOf(b))) : undefined;
  };
  return {
    include: fresh.include ?? old.include,
    weekend: fresh.weekend ?? old.weekend,
    closed: kept(old.closed, fresh.closed),
    open: kept(old.open, fresh.open),
    through: fresh.through ?? old.through,
  };
}

export async function removeCalendar(name: string, options: RemoteOptions): Promise<void> {
  await (await connect(options)).removeCalendar(name);
  if (options.json) printJson({ deleted: name });
  else print(`Deleted the calendar ${name}.`);
}
