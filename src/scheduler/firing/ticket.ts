import { hash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Action } from '../../actions/kinds.ts';
import { awaitsCallback } from '../../actions/parts.ts';
import type { Identity } from '../../actions/placeholders.ts';
import { type Target, targetOf } from '../../actions/target.ts';
import { DAY, MINUTE, parseDuration } from '../../model/duration.ts';
import { buildOccurrence, type Ending, type Occurrence, type Verdict } from '../../model/occurrence.ts';
import { listOf, pauseAt } from '../../model/schedule.ts';
import { changed, stoppedByPause, tooLate } from '../../model/verdicts.ts';
import { waitsFor } from '../../model/waiting.ts';
import type { ClaimRequest } from '../../store/firing/claim.ts';
import { encodeMove } from '../../store/format/move.ts';
import { encodeEnding, type StoredRecord } from '../../store/format/record.ts';
import type { ScheduleRow, StoredSchedule } from '../../store/format/schedule.ts';
import type { StoredWait } from '../../store/format/wait.ts';
import { decide, type Moment } from '../decide.ts';

/** How long past its timeout an occurrence may stay `running` before any instance closes it. */
const OVERRUN = MINUTE;

/** A catch-up's run comes last at every limit, so it may have a long wait. */
const CATCH_UP_WINDOW = 7 * DAY;

/** Something to claim when it falls due, worked out beforehand so that the instant itself costs little. */
export interface Ticket {
  id: string;
  name: string;
  /** Its member in the due set. */
  member: string;
  row: ScheduleRow;
  request: ClaimRequest;
  scheduledFor: number;
  timeout: number;
  /** What the action would occupy. Absent when there is a verdict, since recording needs no room. */
  target?: Target;
  /**
   * The target's name and the limits. So a crowd that waits for a limit does not hold up the target's other tickets.
   */
  lane?: string;
  verdict?: Verdict;
  manual?: StoredRecord;
  /** The last occurrence was unfinished when this was loaded. */
  mayOverlap: boolean;
  /**
   * The secret that a report on this occurrence must present. It goes to the receiver; the store gets only its hash.
   */
  callbackToken?: string;
  /** The name of the target's pace, if the request asks for a place in it. */
  pace?: string;
  /** For a stretch of misses: the same ticket, with the instants that its schedule has also missed by `now`. */
  extend?: (now: number) => Ticket;
}

/** Equal requests become one object, by which a claim groups its tickets. */
const knownRequests = new LRUCache<string, ClaimRequest, ClaimRequest>({
  max: 2000,
  memoMethod: (_json, _stale, { context }): ClaimRequest => context,
});

/**
 * A waiting occurrence is judged as of the end of its wait: when its window closes, or when its pace lapses. A woken
 * occurrence is judged as of now.
 */
function momentFor(moment: Moment, wait: StoredWait | undefined): Moment & { claimAt?: number } {
  if (!wait) return moment;
  const whyMissed = (): string => `it waited for ${waitsFor(wait.waiting)}, until its window closed`;
  if (wait.woken) return { ...moment, whyMissed };
  return { ...moment, whyMissed, now: Math.max(moment.now, wait.recallAt), claimAt: wait.recallAt };
}

export function scheduledTicket(stored: StoredSchedule, present: Moment): Ticket {
  const { row, state, wait } = stored;
  const moment = momentFor(present, wait);
  const { move, dueAt, closesAt, jitter } = decide(row, state.cursor!, moment);
  const encoded = encodeMove(row, move);
  encoded.fromWall = state.cursor!.wall;
  const ticket = ticketFor({ row, state }, move.verdict, {
    suffix: encoded.suffix,
    pool: row.definition.pool,
    instant: move.from,
    dueAt,
    claimAt: moment.claimAt ?? dueAt,
    closesAt,
    overlap: row.definition.overlap,
    after: namesIn(row.definition.after),
    move: encoded,
    nextDueAt: move.next && move.next.at + jitter,
  });
  if (!ticket.callbackToken)
    ticket.request = knownRequests.memo(JSON.stringify(ticket.request), { context: ticket.request });
  if (move.verdict?.failure?.code === 'too_late') ticket.extend = extender(stored, present);
  return ticket;
}

/** Redis's clock may step back, which must not take the verdict away. */
function extender(stored: StoredSchedule, loaded: Moment): (now: number) => Ticket {
  return (now) => scheduledTicket(stored, { ...loaded, now: Math.max(now, loaded.now) });
}

/** `wait` is the manual run's own wait, not its schedule's. */
export function manualTicket(
  { row, state, wait }: StoredSchedule,
  manual: StoredRecord,
  pool: string,
  present: Moment,
): Ticket {
  const moment = momentFor(present, wait);
  const { name, startWithin, overlap, after } = row.definition;
  const { id, revision, catchUp } = manual.occurrence;
  // A catch-up's run with `after` does not get the long window, because its dependency may never succeed.
  const length = Math.max(parseDuration(startWithin), catchUp && !after?.length ? CATCH_UP_WINDOW : 0);
  const window = { dueAt: manual.at, closesAt: manual.at + length };
  const { plannedAt = Infinity } = manual.origin;
  const pause = pauseAt(
    row.pauses?.filter(({ since }) => since > plannedAt),
    present.now,
  );
  let verdict: Verdict | undefined;
  // The run was requested for the definition of that time, so it must not run another.
  if (row.revision !== revision) verdict = changed(row.deletedAt ? 'deleted' : 'edited');
  else if (pause) verdict = stoppedByPause(pause);
  else if (window.closesAt <= moment.now) verdict = tooLate(moment.whyMissed(row, window));
  const ticket = ticketFor({ row, state }, verdict, {
    suffix: id.slice(name.length),
    pool,
    instant: manual.origin.scheduledFor ?? manual.at,
    ...window,
    claimAt: (row.revision === revision && !pause && moment.claimAt) || window.dueAt,
    // With `skip`, the run was accepted only while nothing ran. If something has started since, the run waits for it.
    overlap: overlap === 'allow' ? overlap : 'wait',
    yields: catchUp ? 1 : undefined,
    after: manual.origin.ignoreAfter ? undefined : namesIn(after),
  });
  return { ...ticket, member: id, manual };
}

function namesIn(field: string | string[] | undefined): string[] | undefined {
  return field?.length ? listOf(field) : undefined;
}

type OwnPart = Omit<ClaimRequest, 'version' | 'heldFor' | 'limits' | 'callback' | 'ending'>;

function ticketFor({ row, state }: StoredSchedule, verdict: Verdict | undefined, own: OwnPart): Ticket {
  const { name, limit } = row.definition;
  const [action, timeout] = [row.definition.action as Action, parseDuration(row.definition.timeout)];
  const callbackToken =
    !verdict && awaitsCallback(action) ? randomBytes(24).toString('base64url') : undefined;
  const request = Object.assign(own, {
    version: state.version,
    heldFor: timeout + OVERRUN,
    limits: namesIn(limit),
    callback: callbackToken === undefined ? undefined : { tokenHash: hash('sha256', callbackToken), timeout },
    ending: verdict && encodeEnding(verdict),
  });
  const target = verdict ? undefined : targetOf(action);
  return {
    id: name + own.suffix,
    name,
    member: name,
    row,
    request,
    scheduledFor: own.instant,
    timeout,
    target,
    lane: target && (request.limits ? `${target.name} ${String(limit)}` : target.name),
    verdict,
    mayOverlap: own.overlap !== 'allow' && state.open > 0,
    callbackToken,
  };
}

/** Whether the occurrence may have to wait at a gate, or may hold a place that others wait for. */
export function isGated({ request: { limits, after, overlap, yields } }: Ticket): boolean {
  return limits !== undefined || after !== undefined || overlap === 'wait' || yields !== undefined;
}

export function identityOf({ id, name, row, manual, scheduledFor }: Ticket): Identity {
  const key = manual?.origin.idempotencyKey ?? id;
  return { id, key, schedule: name, scheduledFor, timezone: row.definition.timezone };
}

/** The record that a ticket became, as far as this instance knows it. */
export function occurrenceOf(
  { id, row, request: { move }, manual, scheduledFor }: Ticket,
  ending: Ending,
  { startedAt, finishedAt, instance }: { startedAt?: number; finishedAt: number; instance?: string },
): Occurrence {
  return buildOccurrence(
    {
      id,
      revision: manual?.occurrence.revision ?? row.revision,
      count: move ? move.count || null : 1,
      from: scheduledFor,
      at: move?.through ?? manual!.at,
      origin: manual?.origin,
      startedAt,
      finishedAt,
      instance,
      note: manual?.occurrence.note,
    },
    ending,
  );
}
