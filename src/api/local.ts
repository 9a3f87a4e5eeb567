import type { Handlers } from '../actions/handler/types.ts';
import { definitionIn } from '../model/schedule.ts';
import type { Control } from '../scheduler/control/control.ts';
import type { Precondition } from '../scheduler/control/schedules.ts';
import type { Condition, Operations } from './operations.ts';

/** The operations, called directly. `by` is the name that goes on each change. */
export function localOperations<Known extends Handlers>(control: Control, by: string): Operations<Known> {
  const { schedules, occurrences, catchUps, limits, calendars } = control;
  return {
    put: async (schedule, condition) =>
      (await schedules.put(definitionIn(schedule), { by }, preconditionOf(condition))).schedule,
    apply: async (input) => schedules.apply(input, { by }),
    get: async (name) => schedules.get(name),
    list: async (query = {}) => schedules.list(query),
    remove: async (name, condition) => schedules.remove(name, by, preconditionOf(condition)),
    pause: async (name, request = {}) => schedules.pause(name, request, by),
    resume: async (name, request = {}) => schedules.resume(name, request, by),
    pauseTag: async (tag, request = {}) => schedules.pauseTag(tag, request, by),
    resumeTag: async (tag, request = {}) => schedules.resumeTag(tag, request, by),
    changes: async (name, query = {}) => schedules.changes(name, query),
    upcoming: async (query = {}) => schedules.upcoming(query),
    run: async (name, { idempotencyKey, ...request } = {}) =>
      occurrences.run(name, request, { by, key: idempotencyKey }),
    history: async (query = {}) => occurrences.list(query),
    occurrence: async (id) => occurrences.get(id),
    reruns: async (id) => occurrences.reruns(id),
    cancel: async (id) => occurrences.cancel(id, by),
    note: async (id, note) => occurrences.note(id, { note }, by),
    stretch: async (id, query = {}) => occurrences.stretch(id, query),
    ack: async (id, request = {}) => occurrences.ack(id, request, by),
    ackAll: async (request) => occurrences.ackAll(request, by),
    catchUp: async (request = {}) => catchUps.start(request, by),
    catchUps: async (query = {}) => catchUps.list(query),
    catchUpProgress: async (id) => catchUps.get(id),
    stopCatchUp: async (id) => catchUps.stop(id, by),
    audit: async (query = {}) => control.audit(query),
    waiting: async (query = {}) => occurrences.waiting(query),
    limits: async (query = {}) => limits.list(query),
    limit: async (name) => limits.get(name),
    putLimit: async (name, limit) => (await limits.put(name, limit, by)).limit,
    removeLimit: async (name) => limits.remove(name, by),
    calendars: async (query = {}) => calendars.list(query),
    calendar: async (name) => calendars.get(name),
    putCalendar: async (name, calendar) => (await calendars.put(name, calendar, by)).calendar,
    removeCalendar: async (name) => calendars.remove(name, by),
    preview: async (query) => control.preview(query),
    status: async () => control.status(),
    rewind: async (request = {}) => control.rewind(request, by),
  };
}

function preconditionOf({ ifRevision }: Condition = {}): Precondition {
  return (revision) => ifRevision === undefined || revision === (ifRevision ?? undefined);
}
