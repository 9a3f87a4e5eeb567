import { z } from 'zod';
import { parseDuration } from '../../model/duration.ts';
import type { Verdict } from '../../model/occurrence.ts';
import type { Change, Cursor } from '../../model/schedule.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { defaultRecovery } from '../../timing/recovery.ts';
import { encodedEntry, type EncodedEntry } from '../format/audit.ts';
import { POLICY, reminderInterval } from '../format/lines.ts';
import { encodedMove, encodeMove, type Move } from '../format/move.ts';
import { encodedEnding, encodeEnding } from '../format/record.ts';
import type { ScheduleRow } from '../format/schedule.ts';
import { termsOf } from '../format/terms.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';
import { creationOf } from './changes.ts';
import type { Entry } from './load.ts';

/** What becomes of an instant of the old timing, if it is due when the change is written. */
export interface Overdue {
  move: Move;
  dueAt: number;
  /** Set if the new timing also calls for this instant. This then becomes the cursor, and the move is not made. */
  staysAs?: Cursor;
}

/** One instant of a dropped record, which gets a record of its own with the same ending. */
export type Kept = z.infer<typeof kept>;

/** A change of timing. Its lists reach a little into the future, so it need not race the claims. */
export interface Retiming {
  overdue: Overdue[];
  /** The new timing's first instants; the script takes the first that is not recorded. */
  candidates: Cursor[];
  /** Past instants of the new timing that are to be recorded, unless they already are. */
  passed: Move[];
  /** A new ending for the record of an occurrence that an earlier edit moved. */
  redirect?: { id: string; verdict: Verdict };
  /** If given, the schedule's highest recorded instant and its count of manual runs must still be these. */
  seen?: { highest: number; runs: number };
  /** A lower highest instant, and the ids of the records above it that are to go. */
  rewind?: { highest: number; drop: string[]; keep: Kept[] };
}

export interface Put {
  before: Entry;
  row: ScheduleRow;
  change: Change;
  /** For the audit. */
  entry: EncodedEntry;
  /** Its `retiming` has yet to be worked out. */
  needsRetiming?: boolean;
  /** If absent, the cursor stays where it is. */
  retiming?: Retiming;
}

const cursor = z.object({ at: z.int(), wall: z.int().optional() });
const kept = z.object({ id: z.string(), at: z.int(), copyOf: z.string() });
const stretch = z.object({ move: encodedMove, ending: encodedEnding });

/** The part of a put that leaves out the schedule's name. Many schedules share an edit, so it is sent only once. */
const edit = z.object({
  version: z.int(),
  deleted: z.boolean(),
  pool: z.string(),
  /** Present if the name was in use before. */
  oldPool: z.string().optional(),
  jitter: z.int(),
  recovery: z.string(),
  policy: z.string().optional(),
  retiming: z
    .object({
      overdue: z.array(stretch.extend({ dueAt: z.int(), staysAs: cursor.optional() })),
      candidates: z.array(cursor),
      passed: z.array(stretch),
      redirect: z.object({ id: z.string(), ending: encodedEnding }).optional(),
      seen: z.object({ highest: z.int(), runs: z.int() }).optional(),
      rewind: z.object({ highest: z.int(), drop: z.array(z.string()), keep: z.array(kept) }).optional(),
    })
    .optional(),
});

const encodedPut = z.object({
  name: z.string(),
  /** A position in `edits`, counted from 1. */
  edit: z.int(),
  row: z.string(),
  /** The terms in the catalog that it gains and loses, separated by tabs. */
  newTerms: z.string(),
  oldTerms: z.string(),
  changes: z.array(z.string()).optional(),
});

const limitChange = z.object({
  name: z.string(),
  /** The limit's current line, or empty text if there is no such limit. */
  was: z.string(),
  /** Absent to delete the limit. */
  line: z.string().optional(),
});

/** With only a name, it deletes that calendar. */
const calendarChange = z.object({
  name: z.string(),
  row: z.string().optional(),
  version: z.string().optional(),
  rules: z.string().optional(),
  lastDayAt: z.int().optional(),
});

export const links = z.object({
  changedCalendars: z.array(calendarChange),
  /** If given, the change is refused if any calendar has been written since this stamp was read. */
  calendarStamp: z.string().optional(),
  changedLimits: z.array(limitChange),
  /** These must exist. */
  namedLimits: z.array(z.string()),
  namedSchedules: z.array(z.string()),
  /** How many schedules must have each of these terms. */
  termCounts: z.record(z.string(), z.int()),
  /** If given, the change is refused if another change of `after` has been written since this count was read. */
  afterEdits: z.int().optional(),
});

export type LimitChange = z.infer<typeof limitChange>;
export type CalendarChange = z.infer<typeof calendarChange>;
export type Links = z.infer<typeof links>;

/** `stale` means that something moved since the snapshot, and `busy` that a staged change has to be finished first. */
export type PutAnswer = 'written' | 'stale' | 'busy';

export const putScript = new Script({
  module: 'schedules.put',
  access: 'write',
  input: z.object({
    validThrough: z.int(),
    puts: z.array(encodedPut),
    edits: z.array(edit),
    links: links.optional(),
    entries: z.array(encodedEntry),
    portion: z.object({ id: z.string(), index: z.int() }).optional(),
  }),
  output: returns<PutAnswer | 'later'>(),
});

/** Pausing, deleting, and finishing what was committed must work in a full Redis. */
const putWhenFullScript = new Script({ ...putScript.options, access: 'upkeep' });

/** Writes every change or none. */
export function putSchedules(
  store: Store,
  puts: Put[],
  relied: {
    validThrough: number;
    links?: Links;
    entries?: EncodedEntry[];
    portion?: { id: string; index: number };
  },
): Promise<PutAnswer> {
  const script =
    !relied.portion && puts.some(({ change }) => change.definition) ? putScript : putWhenFullScript;
  const edits: z.infer<typeof edit>[] = [];
  const positions = new Map<string, number>();
  const encoded = puts.map((put) => {
    const shared = editOf(put);
    const json = JSON.stringify(shared);
    if (!positions.has(json)) positions.set(json, edits.push(shared));
    return encodePut(put, positions.get(json)!);
  });
  const entries = [...(relied.entries ?? []), ...puts.map(({ entry }) => entry)];
  return store.runAfterRollCall(script, { ...relied, entries, puts: encoded, edits });
}

function editOf({ before, row, retiming }: Put): z.infer<typeof edit> {
  const { pool } = row.definition;
  return {
    version: before.state?.version ?? 0,
    deleted: row.deletedAt !== undefined,
    pool,
    oldPool: before.row?.definition.pool ?? (before.state && pool),
    jitter: jitterOf(row.definition),
    recovery: recoveryOf(before, row),
    policy: policyOf(row),
    retiming: retiming && {
      ...retiming,
      overdue: retiming.overdue.map(({ move, ...rest }) => ({
        ...encodeStretch(before.row ?? row, move),
        ...rest,
      })),
      redirect: retiming.redirect && {
        id: retiming.redirect.id,
        ending: encodeEnding(retiming.redirect.verdict),
      },
      passed: retiming.passed.map((move) => encodeStretch(row, move)),
    },
  };
}

/**
 * Editing the timing or the action can change the default recovery to `next`. A later success must not then resolve
 * what was left for a person, so the state gets `soon-next`.
 */
function recoveryOf({ row: old, state }: Entry, { definition }: ScheduleRow): string {
  if (definition.recovery === 'manual' || !old || !state?.unresolved || state.recovery === 'next')
    return definition.recovery;
  const wasDefault = old.definition.recovery === defaultRecovery(old.definition);
  return wasDefault && defaultRecovery(definition) === 'next' ? 'soon-next' : 'next';
}

function encodeStretch(row: ScheduleRow, move: Move): z.infer<typeof stretch> {
  return { move: encodeMove(row, move), ending: encodeEnding(move.verdict!) };
}

function policyOf({ definition: { retention, alerts }, deletedAt = 0 }: ScheduleRow): string | undefined {
  const policy = {
    retainedAge: retention?.age ? parseDuration(retention.age) : 0,
    retainedCount: retention?.count ?? 0,
    alertAfter: alerts?.after ?? 0,
    deletedAt,
    remindAfter: alerts?.repeat === undefined ? 0 : reminderInterval(alerts.repeat),
  };
  return Object.values(policy).some(Boolean) ? POLICY.print(policy) : undefined;
}

function encodePut({ before, row, change }: Put, position: number): z.infer<typeof encodedPut> {
  const [oldTerms, newTerms] = [termsOf(before.row), termsOf(row)];
  const without = (all: string[], others: string[]): string =>
    all.filter((term) => !others.includes(term)).join('\t');
  const earlier = before.row && before.state?.version === 1 ? [creationOf(before.row)] : [];
  return {
    name: before.name,
    edit: position,
    row: JSON.stringify(row),
    newTerms: without(newTerms, oldTerms),
    oldTerms: without(oldTerms, newTerms),
    changes: before.state && [...earlier, change].map((each) => JSON.stringify(each)),
  };
}
