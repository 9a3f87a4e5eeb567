import type { Handlers } from '../actions/handler/types.ts';
import type { Caller } from '../model/access.ts';
import type { Control } from '../scheduler/control/control.ts';
import type { Precondition } from '../scheduler/control/schedules.ts';
import { type Condition, type Operations, withSource } from './operations.ts';

/** The operations, called directly. */
export function localOperations<Known extends Handlers>(control: Control, caller: Caller): Operations<Known> {
  const { schedules, occurrences, catchUps, limits, calendars, tokens } = control;
  return {
    put: async (schedule, options) =>
      (await schedules.put(withSource(schedule, options), caller, preconditionOf(options))).schedule,
    apply: async (input) => schedules.apply(input, caller),
    get: async (name) => schedules.get(name),
    list: async (query = {}) => schedules.list(query),
    remove: async (name, condition) => schedules.remove(name, caller, preconditionOf(condition)),
    pause: async (name, request = {}) => schedules.pause(name, request, caller),
    resume: async (name, request = {}) => schedules.resume(name, request, caller),
    pauseTag: async (tag, request = {}) => schedules.pauseTag(tag, request, caller),
    resumeTag: async (tag, request = {}) => schedules.resumeTag(tag, request, caller),
    changes: async (name, query = {}) => schedules.changes(name, query),
    upcoming: async (query = {}) => schedules.upcoming(query),
    run: async (name, { idempotencyKey, ...request } = {}) =>
      occurrences.run(name, request, caller, idempotencyKey),
    history: async (query = {}) => occurrences.list(query),
    occurrence: async (id) => occurrences.get(id),
    reruns: async (id) => occurrences.reruns(id),
    cancel: async (id) => occurrences.cancel(id, caller),
    note: async (id, note) => occurrences.note(id, { note }, caller),
    stretch: async (id, query = {}) => occurrences.stretch(id, query),
    ack: async (id, request = {}) => occurrences.ack(id, request, caller),
    ackAll: async (request) => occurrences.ackAll(request, caller),
    catchUp: async (request = {}) => catchUps.start(request, caller),
    catchUps: async (query = {}) => catchUps.list(query),
    catchUpProgress: async (id) => catchUps.get(id),
    stopCatchUp: async (id) => catchUps.stop(id, caller),
    audit: async (query = {}) => control.audit(query),
    waiting: async (query = {}) => occurrences.waiting(query),
    limits: async (query = {}) => limits.list(query),
    limit: async (name) => limits.get(name),
    putLimit: async (name, limit) => (await limits.put(name, limit, caller)).limit,
    removeLimit: async (name) => limits.remove(name, caller),
    calendars: async (query = {}) => calendars.list(query),
    calendar: async (name) => calendars.get(name),
    putCalendar: async (name, calendar) => (await calendars.put(name, calendar, caller)).calendar,
    removeCalendar: async (name) => calendars.remove(name, caller),
    tokens: async () => tokens.list(),
    createToken: async (request) => tokens.create(request, caller),
    revokeToken: async (name) => tokens.revoke(name, caller),
    preview: async (query) => control.preview(query),
    status: async () => control.status(),
    rewind: async (request = {}) => control.rewind(request, caller),
  };
}

function preconditionOf({ ifRevision }: Condition = {}): Precondition {
  return (revision) => ifRevision === undefined || revision === (ifRevision ?? undefined);
}
