import { z } from 'zod';
import { amount } from '../../model/words.ts';
import { scheduleFields } from '../../scheduler/definition.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { formatIn } from '../../timing/instant.ts';
import { timingOf } from '../../timing/timing.ts';
import { print, printJson, printTable, progress } from '../output/print.ts';
import { remarkOnObstacles } from '../output/schedule.ts';
import { readScheduleFile } from '../schedule-file/read.ts';
import { outlineSchema } from '../schedule-file/schema.ts';

export async function check(path: string, { json }: { json?: boolean }): Promise<void> {
  progress(`reading ${path}…`);
  const { schedules } = await readScheduleFile(path).finally(() => progress(''));
  remarkOnObstacles(schedules, {});
  if (json) return printJson(schedules);
  const rows = schedules.map((schedule) => {
    const next = timingOf(schedule)({ at: Date.now() });
    return [schedule.name, next ? formatIn(schedule.timezone, next.at) : 'never', describeSchedule(schedule)];
  });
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
