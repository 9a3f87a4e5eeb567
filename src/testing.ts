import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { Actions } from './actions/actions.ts';
import type { Handlers } from './actions/handler/types.ts';
import { partsOf } from './actions/parts.ts';
import type { AnyHandlers, ScheduleInput } from './api/operations.ts';
import type { CalendarInput } from './model/calendar.ts';
import { calendarsSchema } from './model/calendar-schema.ts';
import { check } from './model/check.ts';
import { parseDuration } from './model/duration.ts';
import { toIso } from './model/iso.ts';
import { LIMITS } from './model/limits.ts';
import { scheduledId } from './model/occurrence-id.ts';
import type { Ending } from './model/occurrence.ts';
import { inField, Refusal, refuseFields } from './model/refusal.ts';
import { definitionIn } from './model/schedule.ts';
import { amount } from './model/words.ts';
import { type Schedule, scheduleSchema } from './scheduler/definition.ts';
import { instantField } from './scheduler/timing-fields.ts';
import { calendarOf, versionCalendars } from './timing/calendars/calendar.ts';
import { dayOfDate } from './timing/calendars/days.ts';
import { pinCalendars } from './timing/calendars/pin.ts';
import { dateIn, parseInstant } from './timing/instant.ts';
import { jitterOf } from './timing/jitter.ts';
import { timingOf } from './timing/timing.ts';

// Helpers for unit tests. They call the scheduler's own code, but need no Redis and no waiting.

export interface PlannedOccurrence {
  id: string;
  scheduledFor: string;
  /** The date of `scheduledFor` in the schedule's zone. */
  scheduledDate: string;
  /** Later than `scheduledFor` by the schedule's jitter. */
  startsAt: string;
}

export interface ListOptions {
  /** Both ends are inclusive. Text with no offset is read in the schedule's zone. A bare date covers that whole day. */
  since: string | Date;
  until: string | Date;
  /** The calendars of your own that the schedule names. */
  calendars?: Record<string, CalendarInput>;
}

export interface CallOptions {
  handlers: Handlers;
  /** The occurrence to run. Text with no offset is read in the schedule's zone. */
  scheduledFor: string | Date;
  /** The handler's `log`. The default writes nothing. */
  log?: Logger;
}

const listOptions = z.strictObject({
  since: instantField,
  until: instantField,
  calendars: calendarsSchema.default({}),
});

/** The occurrences that a schedule has in a span, oldest first. It refuses whatever `put` would find invalid. */
export function listOccurrences<Known extends Handlers = AnyHandlers>(
  schedule: ScheduleInput<NoInfer<Known>>,
  options: ListOptions,
): PlannedOccurrence[] {
  const { since, until, calendars } = check(listOptions, options);
  const found = versionCalendars(new Map(Object.entries(calendars)), (name) => `calendars.${name}.include`);
  const versions = new Map([...found].map(([name, { version }]) => [name, version]));
  const definition = pinCalendars(asStored(schedule), versions, 'calendar');
  const { name, timezone } = definition;
  const first = inField('since', () => parseInstant(since, timezone));
  const last = inField('until', () => parseInstant(until, timezone, 'end'));
  if (last < first) throw refuseFields([{ field: 'until', message: 'is before "since"' }]);

  const [next, jitter, occurrences] = [timingOf(definition), jitterOf(definition), [] as PlannedOccurrence[]];
  for (let cursor = next({ at: first - 1 }); cursor && cursor.at <= last; cursor = next(cursor)) {
    const { at } = cursor;
    if (occurrences.length === LIMITS.listedOccurrences)
      throw new Refusal('too_large', `that span has more than ${amount(occurrences.length, 'occurrence')}`);
    const scheduledDate = dateIn(timezone, at);
    if (definition.calendar && dayOfDate(scheduledDate) > calendarOf(definition).through)
      throw refuseFields([
        {
          field: 'until',
          message: `its calendar has ended by ${scheduledDate}, so that occurrence would be missed`,
        },
      ]);
    occurrences.push({
      id: scheduledId(name, at),
      scheduledFor: toIso(at),
      scheduledDate,
      startsAt: toIso(at + jitter),
    });
  }
  return occurrences;
}

/** Runs one occurrence of a schedule whose action is a handler, or steps of handlers. A failure is returned, not thrown. */
export async function callHandler(
  schedule: ScheduleInput,
  { handlers, scheduledFor, log = pino({ enabled: false }) }: CallOptions,
): Promise<Pick<Ending, 'outcome' | 'failure' | 'output' | 'steps'>> {
  const { name, timezone, action, classify, timeout } = asStored(schedule);
  // A unit test must not send a real request.
  const other = partsOf(action).find(({ type }) => type !== 'handler');
  if (other)
    throw refuseFields([
      { field: 'action', message: `only handlers are called here, not ${other.type} actions` },
    ]);
  const at = inField('scheduledFor', () => parseInstant(check(instantField, scheduledFor), timezone));
  const id = scheduledId(name, at);
  const actions = new Actions({ handlers, log, env: {} });
  const identity = { id, key: id, schedule: name, scheduledFor: at, timezone };
  const run = actions.newRun(action, identity, { timeout: parseDuration(timeout), classify, now: Date.now });
  return run.within(timeout, () => actions.perform(action, run));
}

/** Passes a schedule through JSON, as the store does. A `Date` in `data` therefore reaches the handler as text. */
function asStored(schedule: object): Schedule {
  return JSON.parse(JSON.stringify(check(scheduleSchema, definitionIn(schedule)))) as Schedule;
}
