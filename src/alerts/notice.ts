import { endingInWords } from '../model/calendar.ts';
import type { Failure } from '../model/failure.ts';
import { toIso } from '../model/iso.ts';
import { scheduleOf } from '../model/occurrence-id.ts';
import type { Occurrence, Outcome } from '../model/occurrence.ts';
import { amount } from '../model/words.ts';
import type { StoredSchedule } from '../store/format/schedule.ts';
import { nextToRun } from '../scheduler/control/view.ts';
import type { EventType, StoredEvent } from '../store/alerts/events.ts';

/** One event to report. A webhook receives this object unchanged. */
export interface Notice extends Partial<Failure> {
  id: string;
  type: EventType | 'stopped' | 'resumed' | 'test';
  at: string;
  summary: string;
  schedule?: string;
  occurrence?: string;
  outcome?: Outcome;
  lastSuccessAt?: string | null;
  nextAt?: string | null;
  output?: string;
  /** How many of the schedule's occurrences a person still has to deal with. */
  unresolved?: number;
  pool?: string;
  calendar?: string;
  instance?: string;
  link?: string;
}

export interface Circumstances {
  schedule?: StoredSchedule;
  /** Absent if its record has been trimmed since. */
  occurrence?: Occurrence;
  unresolved?: number;
  publicUrl?: string;
}

const SUMMARIES: Record<EventType, (subject: string, unresolved: number) => string> = {
  unhealthy: (id) => `${scheduleOf(id)} is unhealthy`,
  recovered: (id) => `${scheduleOf(id)} has recovered`,
  unresolved: (id) => `${scheduleOf(id)} has a new unresolved occurrence`,
  reminder: (id, count) => `${scheduleOf(id)} still has ${amount(count, 'unresolved occurrence')}`,
  resolved: (id) => `${scheduleOf(id)} has nothing unresolved any more`,
  output: (id) => `${scheduleOf(id)} had output`,
  store_reset: () =>
    'Redis restarted, failed over or was restored: what was due at the time did not start again, and is recorded as lost',
  unserved_pool: (pool) => `No instance serves the pool "${pool}", so its schedules are missed`,
  requeued: () =>
    'Some schedules had dropped out of the queue, and have been put back. History shows what they missed',
  calendar_ending: (subject) => {
    const [name = '', at] = subject.split(' ');
    return `T${endingInWords({ name, through: toIso(Number(at)).slice(0, 10) }, Date.now()).slice(1)}`;
  },
  history_cut: () =>
    "The store is at its cap, and has begun to drop unresolved occurrences, or records under a schedule's own retention. Raise --max-records",
};

export function noticeOf(
  { number, type, at, subject }: StoredEvent,
  { schedule, occurrence, unresolved = 0, publicUrl }: Circumstances,
): Notice {
  const home = publicUrl && `${publicUrl.replace(/\/+$/, '')}/`;
  const notice = {
    id: `notice-${at}-${number}`,
    type,
    at: toIso(at),
    summary: SUMMARIES[type](subject, unresolved),
  };
  if (type === 'calendar_ending') return { ...notice, calendar: subject.split(' ')[0], link: home };
  if (!subject.includes('@')) return { ...notice, pool: subject || undefined, link: home };
  return {
    ...notice,
    summary:
      type === 'unhealthy' && !schedule
        ? `${scheduleOf(subject)} was deleted, and its last occurrence did not succeed`
        : notice.summary,
    schedule: scheduleOf(subject),
    occurrence: subject,
    outcome: occurrence?.outcome,
    ...occurrence?.failure,
    lastSuccessAt: schedule?.state.succeededAt ? toIso(schedule.state.succeededAt) : null,
    nextAt: schedule ? nextToRun(schedule, at) : null,
    unresolved,
    output: type === 'output' ? occurrence?.output : undefined,
    link: home && `${home}occurrences/${subject}`,
  };
}
