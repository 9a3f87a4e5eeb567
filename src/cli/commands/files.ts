import { z } from 'zod';
import { type CalendarDefinition, isBuiltIn } from '../../model/calendar.ts';
import { listOf } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import { scheduleFields } from '../../scheduler/definition.ts';
import { noSuchCalendar, versionCalendars } from '../../timing/calendars/calendar.ts';
import { pinCalendars } from '../../timing/calendars/pin.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { formatIn } from '../../timing/instant.ts';
import { timingOf } from '../../timing/timing.ts';
import { print, printJson, printTable, progress, remark } from '../output/print.ts';
import { remarkOnObstacles } from '../output/schedule.ts';
import { readScheduleFile } from '../schedule-file/read.ts';
import { outlineSchema } from '../schedule-file/schema.ts';

export async function check(path: string, { json }: { json?: boolean }): Promise<void> {
  progress(`reading ${path}…`);
  const { schedules, calendars = {} } = await readScheduleFile(path).finally(() => progress(''));
  remarkOnObstacles(schedules, {});
  // Another file may define a calendar that this one names.
  const isElsewhere = (name: string): boolean => !isBuiltIn(name) && !Object.hasOwn(calendars, name);
  const named = [
    ...schedules.map(({ calendar }) => calendar),
    ...Object.values(calendars).map(({ include }) => include),
  ];
  const elsewhere = [...new Set(named.flatMap(listOf))].filter(isElsewhere);
  for (const name of elsewhere)
    remark(`warning: in this file ${noSuchCalendar(name, Object.keys(calendars))}`);
  const definitions = new Map<string, CalendarDefinition>([
    ...elsewhere.map((name) => [name, {}] as const),
    ...Object.entries(calendars),
  ]);
  const found = versionCalendars(definitions, (name) => `calendars.${name}.include`);
  const versions = new Map([...found].map(([name, { version }]) => [name, version]));

  const rows = schedules.map((schedule, index) => {
    const isKnown = elsewhere.length === 0 || listOf(schedule.calendar).every(isBuiltIn);
    const next =
      isKnown &&
      timingOf(pinCalendars(schedule, versions, `schedules[${index}].calendar`))({ at: Date.now() });
    return [
      schedule.name,
      next ? formatIn(schedule.timezone, next.at) : isKnown ? 'never' : 'not known here',
      describeSchedule(schedule),
    ];
  });
  if (json) return printJson(schedules);
  if (rows.length > 0) printTable(['NAME', 'NEXT', 'WHEN'], rows);
  print(`${path} is valid: ${amount(schedules.length, 'schedule')}.`);
}

export function schema(): void {
  const file = outlineSchema
    .extend({ schedules: z.array(scheduleFields) })
    .meta({ title: 'cronce schedule file' });
  printJson({
    ...z.toJSONSchema(file, { io: 'input', target: 'draft-7' }),
    patternProperties: { '^x-': {} },
  });
}
