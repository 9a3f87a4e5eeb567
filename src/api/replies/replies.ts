import { z } from 'zod';
import { CLASSES, EFFECTS } from '../../model/failure.ts';
import { limitFields, type LimitView } from '../../model/limit.ts';
import { type Occurrence, OUTCOMES, TRIGGERS } from '../../model/occurrence.ts';
import { CHANGE_TYPES, HEALTHS, type ScheduleStatus, type TimingChange } from '../../model/schedule.ts';
import { WAIT_TYPES, type Waiting } from '../../model/waiting.ts';
import type { ReportReply } from '../../scheduler/control/callbacks.ts';
import type { ApplyResult } from '../../scheduler/control/apply.ts';
import type { Rewind } from '../../scheduler/control/rewind.ts';
import type { Upcoming } from '../../scheduler/control/schedules.ts';
import { scheduleFields } from '../../scheduler/definition.ts';

// The shapes of replies, for the OpenAPI document. `satisfies` keeps each in step with its type.

export const instant = z.iso.datetime();
export const names = z.array(z.string());

export function page(item: z.ZodType): z.ZodObject {
  return z.strictObject({ items: z.array(item), nextCursor: z.string().nullable() });
}

const failure = z
  .strictObject({
    class: z.enum(CLASSES).describe('Will the next occurrence probably do better?'),
    code: z.string(),
    effect: z.enum(EFFECTS).describe('Is it safe to run by hand? Only if none'),
    reason: z.string(),
  })
  .meta({ id: 'Failure' });

const ending = {
  outcome: z.enum(OUTCOMES),
  startedAt: instant.optional(),
  finishedAt: instant.optional(),
  failure: failure.optional(),
  result: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  output: z.string().optional().describe('Only when one occurrence is read'),
};

export const waiting = z
  .strictObject({
    id: z.string(),
    schedule: z.string(),
    scheduledFor: instant,
    since: instant,
    until: instant.describe('When it is missed'),
    for: z.array(z.strictObject({ type: z.enum(WAIT_TYPES), name: z.string() })),
  })
  .meta({ id: 'Waiting' }) satisfies z.ZodType<Waiting>;

export const limit = limitFields
  .extend({
    name: z.string(),
    source: z.string(),
    updatedAt: instant,
    updatedBy: z.string(),
    running: z.int(),
    waiting: z.int(),
    schedules: z.int(),
  })
  .meta({ id: 'Limit' }) satisfies z.ZodType<LimitView>;

export const report = z.strictObject({
  outcome: z.enum(OUTCOMES),
  cancel: z.boolean(),
}) satisfies z.ZodType<ReportReply>;

export const resolution = z
  .discriminatedUnion('type', [
    z.strictObject({
      type: z.literal('acknowledged'),
      by: z.string(),
      at: instant,
      note: z.string().optional(),
    }),
    z.strictObject({ type: z.literal('run'), id: z.string() }),
    z.strictObject({ type: z.literal('later_success') }),
  ])
  .meta({ id: 'Resolution' });

export const occurrence = z
  .strictObject({
    id: z.string(),
    schedule: z.string(),
    revision: z.int(),
    trigger: z.enum(TRIGGERS),
    count: z.int().nullable(),
    scheduledFor: instant,
    through: instant.optional(),
    instance: z.string().optional(),
    ...ending,
    steps: z.array(z.strictObject({ name: z.string(), ...ending })).optional(),
    requestedBy: z.string().optional(),
    requestedAt: instant.optional(),
    for: z.string().optional(),
    idempotencyKey: z.string().optional(),
    fromStep: z.string().optional(),
    forced: z.literal(true).optional(),
    catchUp: z.string().optional(),
    unresolved: z
      .int()
      .nullable()
      .optional()
      .describe('How many of its occurrences a person still has to deal with'),
    resolution: resolution.optional(),
    rerunInDoubt: z
      .literal(true)
      .optional()
      .describe('With unresolved=true: a later manual run may have taken effect'),
    note: z.strictObject({ text: z.string(), by: z.string(), at: instant }).optional(),
    waiting: waiting.optional(),
    reportBy: instant.optional(),
    cancelledBy: z.string().optional(),
  })
  .meta({ id: 'Occurrence' }) satisfies z.ZodType<Occurrence>;

export const reruns = page(occurrence).extend({
  advice: z
    .strictObject({
      for: z.string(),
      fromStep: z.string().optional(),
      risk: z.string().optional().describe('Why the run would need force'),
      seen: z.string().describe('The latest attempt so far; send it with force'),
    })
    .optional(),
});

export const timingChange = z
  .strictObject({
    before: instant.nullable(),
    after: instant.nullable(),
    skipped: z.array(instant),
    missed: z.array(instant),
  })
  .meta({ id: 'TimingChange' }) satisfies z.ZodType<TimingChange>;

export const rewind = z.strictObject({
  aheadUntil: instant.nullable(),
  schedules: z.int(),
  ranEarly: z.int(),
  items: z.array(occurrence),
}) satisfies z.ZodType<Rewind>;

const pause = z.strictObject({
  by: z.string(),
  since: instant,
  until: instant.optional(),
  tag: z.string().optional(),
  note: z.string().optional(),
  firstSkipped: instant.optional(),
});

const scheduleStatus = z.object({
  revision: z.int(),
  source: z.string(),
  createdAt: instant,
  updatedAt: instant,
  nextAt: instant.nullable(),
  paused: pause.extend({ others: z.array(pause).optional() }).nullable(),
  plannedPauses: z.array(pause),
  unresolved: z.int(),
  waiting: z.union([waiting, z.null()]),
  health: z.enum(HEALTHS),
  lastOccurrence: z.union([occurrence, z.null()]),
  lastSuccessAt: instant.nullable(),
  timing: timingChange.optional(),
  masked: z.literal(true).optional().describe('The caller may not edit it, so parts of it read ***'),
}) satisfies z.ZodType<ScheduleStatus>;

const definition = scheduleFields.extend({ calendarVersions: z.record(z.string(), z.string()).optional() });

export const schedule = definition.extend(scheduleStatus.shape).meta({ id: 'Schedule' });

export const change = z.strictObject({
  type: z.enum(CHANGE_TYPES),
  revision: z.int(),
  by: z.string(),
  at: instant,
  definition: definition.optional(),
  source: z.string().optional(),
  timing: timingChange.optional(),
  tag: z.string().optional(),
  from: instant.optional(),
  until: instant.optional(),
  note: z.string().optional(),
});

export const fieldChange = z.strictObject({
  field: z.string(),
  before: z.unknown().optional(),
  after: z.unknown().optional(),
});

const changedNames = z.strictObject({ created: names, updated: names, unchanged: names, deleted: names });

export const applied = changedNames.extend({
  newer: z.array(z.string()).optional(),
  limits: changedNames,
  calendars: changedNames.extend({ differences: z.record(z.string(), z.array(fieldChange)) }),
  timings: z.record(z.string(), timingChange),
  differences: z.record(z.string(), z.array(fieldChange)),
}) satisfies z.ZodType<ApplyResult>;

export const upcoming = z.strictObject({
  schedule: z.string(),
  scheduledFor: instant,
  startsAt: instant,
}) satisfies z.ZodType<Upcoming>;

export const problem = z
  .strictObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    errors: z.array(z.strictObject({ field: z.string(), message: z.string() })).optional(),
  })
  .meta({ id: 'Problem' });
