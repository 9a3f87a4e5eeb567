import { notStarted } from './failure.ts';
import type { Verdict } from './occurrence.ts';
import type { Pause } from './schedule.ts';

export const OVERLAPPED: Verdict = {
  outcome: 'skipped',
  failure: notStarted('overlap', 'the last occurrence was still running'),
};

export function lost(
  code: 'instance_died' | 'store_reset' | 'no_record' | 'expired' | 'no_report',
  reason: string,
): Verdict {
  return { outcome: 'lost', failure: { class: 'transient', code, effect: 'possible', reason } };
}

export const LOST_IN_RESET = lost(
  'store_reset',
  'Redis restarted, failed over or was restored, and may have forgotten that this ran',
);

export function tooLate(reason: string): Verdict {
  return { outcome: 'missed', failure: notStarted('too_late', reason) };
}

export function changed(how: 'edited' | 'deleted'): Verdict {
  return {
    outcome: 'cancelled',
    failure: notStarted('changed', `the schedule was ${how} before this started`),
  };
}

/** `lua/dependencies.lua` follows `movedTo`. */
export function movedByEdit(id: string, instant: string): Verdict {
  const failure = notStarted('changed', `an edit moved this to ${instant} before it started`);
  return { outcome: 'cancelled', failure, result: { movedTo: id } };
}

export function missedByEdit(): Verdict {
  return {
    outcome: 'missed',
    failure: notStarted('changed', 'the schedule was retimed to a time that was already past'),
  };
}

export function calendarEnded(date: string): Verdict {
  const reason = `its calendar ends on ${date}, so it is not known whether this day is open`;
  return { outcome: 'missed', failure: { ...notStarted('calendar_ended', reason), class: 'permanent' } };
}

export function alreadyRan(date: string): Verdict {
  const reason = `the schedule was retimed after this period's occurrence, on ${date}, had started or been dealt with`;
  return { outcome: 'skipped', failure: notStarted('already_ran', reason) };
}

export function paused({ by, note }: Pause): Verdict {
  return { outcome: 'skipped', failure: notStarted('paused', `paused by ${by}${note ? `: ${note}` : ''}`) };
}

export function stoppedByPause({ by }: Pause): Verdict {
  return {
    outcome: 'cancelled',
    failure: notStarted('cancelled', `${by} paused its schedule during the catch-up`),
  };
}

/** For a one-off registered for a past time with no record. `expired` means that retention would have removed it. */
export function unrecorded(code: 'no_record' | 'expired'): Verdict {
  return lost(
    code,
    'it was already past when it was registered, and cronce has no record of whether it ran then',
  );
}

export const CORRUPT: Verdict = {
  outcome: 'lost',
  failure: {
    class: 'unknown',
    code: 'corrupt',
    effect: 'possible',
    reason: 'its stored record cannot be read',
  },
};
