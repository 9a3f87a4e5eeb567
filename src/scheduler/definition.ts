import { z } from 'zod';
import { classifySchema } from '../actions/classify.ts';
import { awaitsCallback } from '../actions/parts.ts';
import { cycleInWords, findCycle } from '../model/cycle.ts';
import { type Action, actionSchema, kindOf } from '../actions/kinds.ts';
import { DAY, SECOND } from '../model/duration.ts';
import {
  attempt,
  duration,
  name,
  parsedText,
  shortText,
  tag,
  timeoutField,
  uniqueNames,
  word,
} from '../model/fields.ts';
import { toIso } from '../model/iso.ts';
import { LIMITS } from '../model/limits.ts';
import {
  DEFAULT_RETENTION,
  type Definition,
  defaultStartWithin,
  FIELD_DEFAULTS,
  listOf,
  OVERLAPS,
  RECOVERIES,
  TIMINGS,
} from '../model/schedule.ts';
import { readCron } from '../timing/cron.ts';
import { parseInstant } from '../timing/instant.ts';
import { defaultRecovery } from '../timing/recovery.ts';
import { zoneNamed } from '../timing/zone.ts';
import { alertRulesSchema } from './alert-rules.ts';

export type Schedule = Definition<Action>;

const YEAR = 366 * DAY;
export const cronField = parsedText(readCron);
export const timezoneField = parsedText(zoneNamed);
export const instantField = parsedText((text) => parseInstant(text, 'UTC'));

const names = z.union([
  name,
  z
    .array(name)
    .max(20)
    .refine((all) => new Set(all).size === all.length, 'has a name twice'),
]);

export const scheduleFields = z.strictObject({
  name: name.describe('The identity of the schedule'),
  description: shortText.optional(),
  tags: z.array(tag).max(LIMITS.tags).default(FIELD_DEFAULTS.tags),
  cron: cronField.optional().describe('Five fields, six with seconds first, or a name such as @daily'),
  every: duration(SECOND, 100 * YEAR)
    .optional()
    .describe('A real-time interval, counted from startAt or the epoch'),
  at: instantField.optional().describe('One instant'),
  timezone: timezoneField.default(FIELD_DEFAULTS.timezone).describe('An IANA name'),
  startAt: instantField.optional(),
  endAt: instantField.optional(),
  enabled: z.boolean().default(FIELD_DEFAULTS.enabled),
  jitter: duration(1, YEAR).optional().describe('Puts starts off by an amount below this, fixed by the name'),
  timeout: timeoutField.optional().describe("The whole action's limit"),
  startWithin: duration(SECOND, YEAR)
    .optional()
    .describe('How late a start may be: 5m, or 1h for one that may wait'),
  overlap: word(OVERLAPS)
    .default(FIELD_DEFAULTS.overlap)
    .describe('What to do while the last occurrence still runs'),
  recovery: word(RECOVERIES)
    .optional()
    .describe('Whether a later success resolves a failure (next), or only a person does (manual)'),
  limit: names.optional().describe('The limits that it needs a place in'),
  after: names.optional().describe('The schedules whose latest occurrence must have succeeded'),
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
  .superRefine(requireOneTiming, { when: ({ value }) => typeof value === 'object' && value !== null })
  .transform(complete);

export type ScheduleInput = z.input<typeof scheduleSchema>;

/** Schedules that are written together. */
export const scheduleListSchema = z
  .array(z.unknown())
  .max(LIMITS.schedules)
  .pipe(z.array(scheduleSchema))
  .superRefine(uniqueNames)
  .superRefine(refuseCycle);

/** Among these schedules alone. One that runs through stored schedules is found when they are written. */
function refuseCycle(schedules: Schedule[], context: z.RefinementCtx): void {
  const after = new Map(
    schedules.filter((each) => each.after).map((each) => [each.name, listOf(each.after)]),
  );
  const cycle = findCycle([...after.keys()], (each) => after.get(each) ?? []);
  if (!cycle) return;
  const path = [schedules.findIndex((each) => each.name === cycle[0]), 'after'];
  context.addIssue({ code: 'custom', path, message: cycleInWords(cycle) });
}

function requireOneTiming(fields: Fields, context: z.RefinementCtx): void {
  const given = TIMINGS.filter((key) => fields[key] !== undefined);
  if (given.length === 1) return;
  const message = `a schedule needs one of cron, every and at${given.length > 1 ? `, not ${given.join(' and ')}` : ''}`;
  context.addIssue({ code: 'custom', path: [given[1] ?? 'cron'], message });
}

/** Fills in what depends on other fields, and gives each value one spelling. */
function complete(fields: Fields, context: z.RefinementCtx): Schedule {
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  const {
    action,
    tags,
    timezone,
    timeout = awaitsCallback(action) ? '24h' : kindOf(action).defaultTimeout,
  } = fields;
  const schedule: Schedule = Object.assign(fields, {
    tags: [...new Set(tags)],
    timezone: zoneNamed(timezone).name,
    timeout,
    startWithin: fields.startWithin ?? defaultStartWithin(fields),
    recovery: fields.recovery ?? defaultRecovery(fields),
  });
  for (const key of ['at', 'startAt', 'endAt'] as const) {
    const text = fields[key];
    if (text === undefined) continue;
    schedule[key] = attempt(context, [key], () =>
      toIso(parseInstant(text, fields.timezone, key === 'endAt' ? 'end' : 'start')),
    );
  }
  const { at, startAt, endAt } = schedule;
  if (startAt && endAt && endAt < startAt) refuse('endAt', 'is before startAt');
  if (at && (at < (startAt ?? at) || at > (endAt ?? at)))
    refuse('at', 'is outside startAt and endAt, so it can never fire');
  if (action.type === 'steps' && action.steps.some((step) => awaitsCallback(step.action)))
    refuse(
      'action',
      'a step cannot have completion: callback; give that step a schedule of its own, and the next one an after',
    );
  if (JSON.stringify(action).length > LIMITS.action)
    refuse('action', `must have at most ${LIMITS.action} characters as JSON`);
  return schedule;
}
