import type { z } from 'zod';
import { toIso } from '../../model/iso.ts';
import { inField, Refusal, refuseFields } from '../../model/refusal.ts';
import { hasBegun, type Pause } from '../../model/schedule.ts';
import type { StoredSchedule } from '../../store/format/schedule.ts';
import type { Entry } from '../../store/schedules/load.ts';
import { instantAfter, LAST_INSTANT } from '../../timing/instant.ts';
import type { pauseRequest, resumeRequest } from './requests.ts';
import type { Draft } from './draft.ts';

const MOST_PAUSES = 100;

/** The pause that a request asks for. Times with no offset are read in `timezone`, unless the request names one. */
export function pauseFor(
  { from, until, note, ...request }: z.output<typeof pauseRequest>,
  { by, now, timezone, tag }: { by: string; now: number; timezone: string; tag?: string },
): Pause {
  const read = (field: string, text: string, start: number): number =>
    inField(field, () => instantAfter(start, text, request.timezone ?? timezone));
  const since = from === undefined ? now : read('from', from, now);
  const end = until === undefined ? undefined : read('until', until, since);
  const refuse = (field: string, message: string): Refusal => refuseFields([{ field, message }]);
  if (from !== undefined && since <= now)
    throw refuse('from', `${toIso(since)} is not in the future; leave it out to pause now`);
  if (since > LAST_INSTANT) throw refuse('from', 'is too far ahead');
  if (end !== undefined && end > LAST_INSTANT)
    throw refuse('until', 'is too far ahead; leave it out to pause until resumed');
  if (end !== undefined && end <= since)
    throw refuse(
      'until',
      `${toIso(end)} is not ${from === undefined ? 'in the future' : 'after the start of the pause'}`,
    );
  return { by, since, until: end, note, planned: since > now || undefined, tag };
}

export function addPause(draft: Draft, schedule: Entry & StoredSchedule, pause: Pause): void {
  const { since, until, planned, note, tag } = pause;
  const pauses = [...pausesThatMatter(schedule, draft.now), pause];
  if (pauses.length > MOST_PAUSES)
    throw new Refusal('conflict', `"${schedule.name}" has ${MOST_PAUSES} pauses already; resume it first`);
  const details = { from: planned && toIso(since), until: until ? toIso(until) : undefined, note, tag };
  draft.add(schedule, { ...schedule.row, pauses }, 'paused', details);
}

/** With a `tag`, lifts only the pauses that were made for that tag. Returns whether there was anything to lift. */
export function liftPauses(
  draft: Draft,
  schedule: Entry & StoredSchedule,
  { note, planned, tag }: z.output<typeof resumeRequest> & { tag?: string },
): boolean {
  const { now } = draft;
  const all = pausesThatMatter(schedule, now);
  // Resuming after today's trouble must not call off next week's freeze.
  const lifted = all.filter(
    (pause) =>
      (pause.until ?? Infinity) > now &&
      pause.tag === (tag ?? pause.tag) &&
      (planned || hasBegun(pause, now)),
  );
  if (lifted.length === 0) return false;
  const pauses = all.flatMap((pause) => {
    if (!lifted.includes(pause)) return pause;
    return hasBegun(pause, now) ? { ...pause, until: now, tag: undefined } : [];
  });
  const calledOff = lifted.find((pause) => !hasBegun(pause, now));
  const from = calledOff && toIso(calledOff.since);
  draft.add(schedule, { ...schedule.row, pauses }, 'resumed', { from, note, tag });
  return true;
}

/** A pause that has ended still matters until every instant that it covers has been recorded. */
function pausesThatMatter({ row, state }: StoredSchedule, now: number): Pause[] {
  return (row.pauses ?? []).filter(({ until = Infinity }) => until > Math.min(state.cursor?.at ?? now, now));
}
