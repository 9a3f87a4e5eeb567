import { z } from 'zod';
import { classifySchema } from '../actions/classify.ts';
import { awaitsCallback } from '../actions/parts.ts';
import { examine, toFieldError } from '../model/check.ts';
import { cycleInWords, findCycle } from '../model/cycle.ts';
import { type Action, actionSchema, kindOf } from '../actions/kinds.ts';
import { DAY, SECOND } from '../model/duration.ts';
import {
  duration,
  name,
  namesField,
  shortText,
  tag,
  timeoutField,
  uniqueNames,
  word,
} from '../model/fields.ts';
import { LIMITS } from '../model/limits.ts';
import { refuseFields } from '../model/refusal.ts';
import {
  DEFAULT_RETENTION,
  type Definition,
  defaultStartWithin,
  FIELD_DEFAULTS,
  listOf,
  OVERLAPS,
  RECOVERIES,
} from '../model/schedule.ts';
import { mapInSlices } from '../process/slices.ts';
import { defaultRecovery } from '../timing/recovery.ts';
import { alertRulesSchema } from './alert-rules.ts';
import { completeTiming, ONCE_AN_OBJECT, requireOneTiming, timingFields } from './timing-fields.ts';

export type Schedule = Definition<Action>;

const YEAR = 366 * DAY;

export const scheduleFields = z.strictObject({
  name: name.describe('The identity of the schedule'),
  description: shortText.optional(),
  tags: z.array(tag).max(LIMITS.tags).default(FIELD_DEFAULTS.tags),
  ...timingFields.shape,
  jitter: duration(1, YEAR)
    .optional()
    .describe('Delays each start by less than this. The delay is fixed by the name'),
  timeout: timeoutField.optional().describe('The time limit for the whole action'),
  startWithin: duration(SECOND, YEAR)
    .optional()
    .describe('How late a start may be: by default 5m, or 1h for a schedule that may wait'),
  overlap: word(OVERLAPS)
    .default(FIELD_DEFAULTS.overlap)
    .describe('What to do while the last occurrence still runs'),
  recovery: word(RECOVERIES)
    .optional()
    .describe('Whether a later success resolves a failure (next), or only a person does (manual)'),
  limit: namesField.optional().describe('The limits that it needs a place in'),
  after: namesField.optional().describe('The schedules whose latest occurrence must have succeeded'),
  pool: name.default(FIELD_DEFAULTS.pool).describe('Only instances that serve this pool run it'),
  classify: classifySchema.optional().describe('Gives a status or an exit code another class or outcome'),
  alerts: alertRulesSchema.optional().describe('Who is told of this schedule, and when'),
  retention: z
    .strictObject({
      age: duration(SECOND, 100 * YEAR).optional(),
      count: z.int().min(1).max(DEFAULT_RETENTION.mostCount).optional(),
    })
    .optional(),
  action: actionSchema,
});

type Fields = z.output<typeof scheduleFields>;

export const scheduleSchema = scheduleFields
  .superRefine(requireOneTiming, ONCE_AN_OBJECT)
  .transform(complete);

export type ScheduleInput = z.input<typeof scheduleSchema>;

/** Schedules that are written together, before each has been checked. */
export const uncheckedList = z.array(z.unknown()).max(LIMITS.schedules);

const togetherSchema = z.array(z.custom<Schedule>()).superRefine(uniqueNames).superRefine(refuseCycle);

export const scheduleListSchema = uncheckedList.pipe(z.array(scheduleSchema)).pipe(togetherSchema);

/** Checks what `scheduleListSchema` does, without holding up a process that fires. */
export async function checkSchedules(list: unknown[]): Promise<Schedule[]> {
  const checked = await mapInSlices(list, (each, index) =>
    examine(scheduleSchema, each, ['schedules', index]),
  );
  const schedules = checked.map(({ data }) => data!);
  const own = checked.flatMap(({ problems }) => problems);
  const links = own.length > 0 ? [] : schedules.map(({ name: each, after }) => ({ name: each, after }));
  const problems = [...own, ...examine(togetherSchema, links, ['schedules']).problems];
  if (problems.length > 0) throw refuseFields(problems.map(toFieldError));
  return schedules;
}

/** Checks only these schedules. A cycle that runs through stored schedules is found when the schedules are written. */
function refuseCycle(schedules: Schedule[], context: z.RefinementCtx): void {
  const after = new Map(
    schedules.filter((each) => each.after).map((each) => [each.name, listOf(each.after)]),
  );
  const cycle = findCycle([...after.keys()], (each) => after.get(each) ?? []);
  if (!cycle) return;
  const path = [schedules.findIndex((each) => each.name === cycle[0]), 'after'];
  context.addIssue({ code: 'custom', path, message: cycleInWords(cycle) });
}

/** Fills in what depends on other fields, and gives each value one spelling. */
function complete(fields: Fields, context: z.RefinementCtx): Schedule {
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  const { action, tags, timeout = awaitsCallback(action) ? '24h' : kindOf(action).defaultTimeout } = fields;
  const schedule: Schedule = Object.assign(completeTiming(fields, context), {
    tags: [...new Set(tags)],
    timeout,
    startWithin: fields.startWithin ?? defaultStartWithin(fields),
    recovery: fields.recovery ?? defaultRecovery(fields),
  });
  if (action.type === 'steps' && action.steps.some((step) => awaitsCallback(step.action)))
    refuse(
      'action',
      'a step cannot have completion: callback; give that step a schedule of its own, and the next one an after',
    );
  if (JSON.stringify(action).length > LIMITS.action)
    refuse('action', `must have at most ${LIMITS.action} characters as JSON`);
  return schedule;
}
