import { parseDuration } from '../../model/duration.ts';
import { Line } from './line.ts';

// Every stored line, for TypeScript and for Lua. Zero, or empty text, means none. A change here needs a migration.

/** In the hash `records`, by id. */
export const RECORD = new Line('\t', {
  trigger: 'text',
  outcome: 'text',
  /** The class and the effect, with a slash between them. */
  failure: 'text',
  /** What the record is sorted by: its instant, a stretch's last instant, or when a manual run was asked for. */
  at: 'number',
  /** Zero when there are too many to count. */
  count: 'number',
  revision: 'number',
  /** The claim that started it, as `instance:sequence`. On a pending record, the serial of its write. */
  claim: 'text',
  startedAt: 'number',
  finishedAt: 'number',
  /** How many of its occurrences are unresolved. With no `count`, it is one more than `MOST_COUNTED`. */
  unresolved: 'number',
  /** Of a manual run: the instant of the occurrence that its success resolves. */
  resolves: 'number',
  /** Separated by commas. */
  tags: 'text',
  // The rest are JSON, which no script parses. The output is last, so that lists can leave it out.
  origin: 'text',
  detail: 'text',
  steps: 'text',
  resolution: 'text',
  note: 'text',
  output: 'text',
});

/** In the hash `states`, by name: the part of a schedule that scripts change. */
export const STATE = new Line(' ', {
  /** Rises with every change to the schedule's row, so comparing it compares the revision and the pause. */
  version: 'number',
  /** The next instant. */
  cursor: 'number',
  /** The cursor's wall-clock time, for a fixed-time cron. */
  wall: 'number',
  /** The highest recorded instant. It outlives deletion. */
  highest: 'number',
  /** How many of its occurrences are held. */
  open: 'number',
  /** How many occurrences in a row did not succeed. */
  streak: 'number',
  /** A health, or `deleted`. */
  health: 'text',
  /** The instant of the latest occurrence that succeeded. */
  succeededAt: 'number',
  /**
   * As in the definition, or `soon-next`: that acts as `manual` until nothing is unresolved, and then becomes `next`.
   */
  recovery: 'text',
  /** How many of its occurrences are unresolved, and 1 if people have been told of any of them. */
  unresolved: 'number',
  alerted: 'number',
  /** How many manual runs have been asked for. */
  runs: 'number',
  /** The causes that people have been told of since it turned unhealthy, each followed by a comma. */
  told: 'text',
});

/** In the hash `policies`, by name: what scripts need of a schedule's row. Most schedules have no such line. */
export const POLICY = new Line(' ', {
  retainedAge: 'number',
  retainedCount: 'number',
  alertAfter: 'number',
  deletedAt: 'number',
  remindAfter: 'number',
});

/** In the list `events`. `StoredEvent` in alerts/events.ts describes the subject. */
export const EVENT = new Line(' ', { type: 'text', at: 'number', subject: 'text' });

/** In the key `claim:INSTANCE`: the answer to that instance's last claim. */
export const LAST_CLAIM = new Line(' ', { sequence: 'number', answers: 'text' });

/** In the hash `limits`, by name. A rate is so many `starts` in any `per` milliseconds. The row is JSON. */
export const LIMIT = new Line(' ', { concurrent: 'number', starts: 'number', per: 'number', row: 'text' });

/** In the hash `paces`, by the name of the limit that slows a target down. `lua/paces.lua` explains the fields. */
export const PACE = new Line(' ', {
  speed: 'number',
  startAt: 'number',
  slowedAt: 'number',
  /** 1 once the target has accepted any work under this pace. */
  worked: 'number',
  /** How many more successes will raise the speed only slowly. */
  cautious: 'number',
});

/** In the hash `waits`, by member. */
export const WAIT = new Line(' ', {
  /** The instant that the occurrence is scheduled for. */
  instant: 'number',
  dueAt: 'number',
  closesAt: 'number',
  /** When the member is loaded again if nothing wakes it: `closesAt`, or sooner if a pace holds it up. */
  recallAt: 'number',
  wokenAt: 'number',
  /** 1 for a catch-up's run, which comes after all others in a queue. */
  yields: 'number',
  pool: 'text',
  /** Comma-separated lists: all the limits that the member needs, and the gates whose queues it is in. */
  limits: 'text',
  gates: 'text',
});

/** In the hash `callbacks`, by id. `cancelledBy` is JSON. */
export const CALLBACK = new Line(' ', { tokenHash: 'text', deadline: 'number', cancelledBy: 'text' });

/** In the hash `chains`, by name: a catch-up's runs for one schedule. The schedule's fields are as of the planning. */
export const CHAIN = new Line(' ', {
  catchUp: 'text',
  pool: 'text',
  overlap: 'text',
  revision: 'number',
  /** The schedule's expected count of runs. A different count means that somebody else has requested a run. */
  runs: 'number',
  /** The id of its unfinished run. */
  run: 'text',
  tags: 'text',
});

/** In the list `turns:NAME`: a run that is still to be made, with the JSON for its record and for the audit. */
export const TURN = new Line('\t', { id: 'text', original: 'text', origin: 'text', detail: 'text' });

/** In the stream `audit`. An occurrence's subject leaves out its schedule's name. The last two are JSON. */
export const AUDIT = new Line('\t', {
  at: 'number',
  type: 'text',
  schedule: 'text',
  subject: 'text',
  by: 'text',
  detail: 'text',
});

/** A stretch is also listed in `stretches:LENGTH`, under the shortest of these lengths that it fits in. */
export const STRETCH_LENGTHS = Array.from({ length: 18 }, (_, power) => 1000 * 4 ** power);

/** A time between reminders that means "never remind". */
export const NEVER = 10 ** 13;

/** `alerts.repeat` as scripts take it. */
export function reminderInterval(repeat: string | false): number {
  return repeat === false ? NEVER : parseDuration(repeat);
}

/** A member of an index of records starts with an instant of this many digits. */
export const STAMP_LENGTH = 13;

export function stamp(instant: number): string {
  return String(Math.max(instant, 0)).padStart(STAMP_LENGTH, '0');
}
