import { z } from 'zod';
import { AUDIT_TYPES } from '../../model/audit.ts';
import { calendarsSchema } from '../../model/calendar-schema.ts';
import { check } from '../../model/check.ts';
import { CLASSES, EFFECTS } from '../../model/failure.ts';
import { name, orDate, shortText, tag, word } from '../../model/fields.ts';
import { limitsSchema } from '../../model/limit.ts';
import { LIMITS } from '../../model/limits.ts';
import { OUTCOMES, TRIGGERS } from '../../model/occurrence.ts';
import { refuseFields } from '../../model/refusal.ts';
import { HEALTHS } from '../../model/schedule.ts';
import { parseInstant } from '../../timing/instant.ts';
import { uncheckedList } from '../definition.ts';
import { instantField, timezoneField, timingFields } from '../timing-fields.ts';

/** A number, which a URL's query gives as text. */
function count(most: number, usual: number): z.ZodDefault<z.ZodType<number, number>> {
  const fromText = (value: unknown): unknown =>
    typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return z.preprocess(fromText, z.int().min(1).max(most)).default(usual) as never;
}

/** One word or several, which a URL's query separates with commas. */
function anyOf<const Words extends readonly [string, ...string[]]>(
  words: Words,
): z.ZodType<Words[number][], Words[number] | Words[number][]> {
  return z.preprocess(
    (value) => (typeof value === 'string' ? value.split(',') : value),
    z.array(word(words)),
  ) as never;
}

/** True or false, which a URL's query gives as text. */
const yesOrNo = z.preprocess(
  (value) => (typeof value === 'string' && /^(true|false)$/i.test(value) ? /^t/i.test(value) : value),
  z.boolean(),
) as z.ZodType<boolean, boolean>;

const spanFields = { since: instantField.optional(), until: instantField.optional() };

/** A date alone takes in all of that day, in UTC. */
export function spanIn(texts: { since?: string; until?: string }): { since?: number; until?: number } {
  const since = texts.since === undefined ? undefined : parseInstant(texts.since, 'UTC');
  const until = texts.until === undefined ? undefined : parseInstant(texts.until, 'UTC', 'end');
  if (since && until && until < since) throw refuseFields([{ field: 'until', message: 'is before "since"' }]);
  return { since, until };
}

export const sourceField = z
  .string()
  .min(1)
  .max(256)
  .refine((text) => !/\p{C}/u.test(text), 'must not hold control characters');

export const sourceOption = z.object({
  source: sourceField.optional().describe('The source that owns it, if it is new'),
});

/** The source that a put asks for. The source in a body that came from `get` does not count. */
export function statedSource(input: object): string | undefined {
  return 'updatedAt' in input ? undefined : check(sourceOption, input).source;
}

export const pageQuery = z.strictObject({
  limit: count(LIMITS.page, 50),
  cursor: z.string().max(4000).nullish().describe('The nextCursor of the page before'),
});

export const scheduleQuery = pageQuery.extend({
  tag: tag.optional(),
  health: word(HEALTHS).optional(),
  source: sourceField.optional(),
  paused: yesOrNo.optional().describe('Whether a pause holds now'),
  finished: yesOrNo.optional().describe('Whether it is enabled and has no occurrence left'),
  search: z
    .string()
    .max(200)
    .optional()
    .describe('Each word must begin a word of the name or the description'),
});

export const occurrenceQuery = pageQuery.extend({
  schedule: name.optional(),
  tag: tag.optional(),
  outcome: anyOf(OUTCOMES).optional(),
  class: anyOf(CLASSES).optional(),
  effect: word(EFFECTS).optional(),
  trigger: word(TRIGGERS).optional(),
  unresolved: yesOrNo.optional().describe('Only what a person still has to deal with'),
  ...spanFields,
});

export const auditQuery = pageQuery.extend({
  schedule: name.optional(),
  by: shortText.optional(),
  type: anyOf(AUDIT_TYPES).optional(),
  ...spanFields,
});

export const ackRequest = z.strictObject({ note: shortText.optional() });

export const ackAllRequest = occurrenceQuery
  .pick({ schedule: true, tag: true, outcome: true, class: true, effect: true, since: true, until: true })
  .extend({
    ...ackRequest.shape,
    seen: instantField.optional().describe('From a dry run: what has gone wrong since then stays unresolved'),
    dryRun: z.boolean().default(false),
  })
  .refine(({ schedule, tag: own, until, seen, dryRun }) => dryRun || (schedule ?? own ?? until ?? seen), {
    error: 'give a schedule, a tag or "until"; or make a dry run, and send its "seen"',
  });

export const catchUpRequest = z.strictObject({
  schedule: name.optional(),
  tag: tag.optional(),
  ...spanFields,
  paused: z.boolean().default(false).describe('Also runs the occurrences that a pause skipped'),
  dryRun: z.boolean().default(false),
});

export const previewRequest = timingFields.extend({
  after: instantField.optional(),
  count: count(LIMITS.preview, 5),
});

export const previewQuery = previewRequest.pick({ cron: true, timezone: true, after: true, count: true });

export const applyRequest = z
  .strictObject({
    schedules: uncheckedList,
    limits: limitsSchema.optional(),
    calendars: calendarsSchema.optional(),
    source: sourceField
      .optional()
      .describe('The owner of what this creates. Only what it owns can be overwritten or pruned'),
    prune: z.boolean().default(false).describe("Deletes the source's schedules that are not in the list"),
    asOf: instantField.optional().describe('When the list was read. What has changed since is left as it is'),
    dryRun: z.boolean().default(false),
  })
  .refine(({ prune, source }) => !prune || source !== undefined, {
    path: ['source'],
    error: 'is required with prune',
  });

export const pauseRequest = z.strictObject({
  from: orDate(shortText).optional().describe('An instant, or a duration from now. The default is now'),
  until: orDate(shortText).optional().describe('An instant, or a duration from its start such as 2h'),
  timezone: timezoneField
    .optional()
    .describe("The zone for instants with no offset. The default is the schedule's, or UTC for a tag"),
  note: shortText.optional(),
});

export const resumeRequest = pauseRequest.pick({ note: true }).extend({
  planned: z.boolean().optional().describe('Also calls off the pauses that have yet to begin'),
});

export const runRequest = z.strictObject({
  for: orDate(shortText)
    .optional()
    .describe("An earlier occurrence's id, an instant, or a date with one occurrence"),
  fromStep: name.optional().describe('The step to begin at'),
  force: z.boolean().default(false).describe('Runs it although the original may have taken effect'),
  seen: shortText
    .optional()
    .describe('The latest attempt that you know of. If there is a later attempt, force is refused'),
  newKey: z.boolean().default(false).describe("Does not reuse the original's Idempotency-Key"),
  ignoreAfter: z
    .boolean()
    .default(false)
    .describe('Does not wait for the schedules in "after". It counts as forced'),
  note: shortText.optional().describe('Why, for the audit'),
});

export const rewindRequest = z.strictObject({ dryRun: z.boolean().default(false) });

export const noteRequest = z.strictObject({
  note: shortText.min(1),
  seen: shortText
    .nullish()
    .describe('The time of the note that you read, or null for none. A different note is not replaced'),
});

export type PageInput = z.input<typeof pageQuery>;
export type ScheduleQuery = z.input<typeof scheduleQuery>;
export type OccurrenceQuery = z.input<typeof occurrenceQuery>;
export type PreviewQuery = z.input<typeof previewRequest>;
export type PauseRequest = z.input<typeof pauseRequest>;
export type ResumeRequest = z.input<typeof resumeRequest>;
export type AckAllRequest = z.input<typeof ackAllRequest>;
export type CatchUpRequest = z.input<typeof catchUpRequest>;
export type AuditQuery = z.input<typeof auditQuery>;
export type RunRequest = z.input<typeof runRequest>;
