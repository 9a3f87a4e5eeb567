import { type Action, type Target, targetOf } from '../../actions/kinds.ts';
import { parseDuration } from '../../model/duration.ts';
import { type Ending, type Occurrence, toIso, type Verdict } from '../../model/occurrence.ts';
import type { ClaimRequest } from '../../store/claim.ts';
import { encodeEnding, type StoredRecord } from '../../store/format/record.ts';
import type { ScheduleRow, StoredSchedule } from '../../store/format/schedule.ts';
import { encodeStep, type Step } from '../../store/format/step.ts';
import { changed, decide, type Moment, tooLate } from '../decide.ts';

/** Something to claim when it falls due, worked out beforehand so that the instant itself costs little. */
export interface Ticket {
  /** Its member in the due set. */
  member: string;
  row: ScheduleRow;
  request: ClaimRequest;
  scheduledFor: number;
  /** What the action would occupy. Absent when there is a verdict, since recording needs no room. */
  target?: Target;
  verdict?: Verdict;
  step?: Step;
  manual?: StoredRecord;
  /** The last occurrence was unfinished when this was loaded. */
  mayOverlap: boolean;
}

export function scheduledTicket({ row, state }: StoredSchedule, moment: Moment): Ticket {
  const { name, pool, timeout, overlap } = row.definition;
  const { step, dueAt, closesAt, jitter } = decide(row, state.cursor!, moment);
  const request = Object.assign(encodeStep(row, step), {
    version: state.version,
    pool,
    dueAt,
    closesAt,
    timeout: parseDuration(timeout),
    nextDueAt: step.next && step.next.at + jitter,
    exclusive: overlap === 'skip',
  });
  const { verdict } = step;
  const mayOverlap = request.exclusive && state.open > 0;
  return {
    member: name,
    row,
    request,
    scheduledFor: step.from,
    target: occupied(row, verdict),
    verdict,
    step,
    mayOverlap,
  };
}

export function manualTicket(
  { row, state }: StoredSchedule,
  manual: StoredRecord,
  pool: string,
  moment: Moment,
): Ticket {
  const { name, timeout, startWithin } = row.definition;
  const { id, revision } = manual.occurrence;
  const window = { dueAt: manual.at, closesAt: manual.at + parseDuration(startWithin) };
  let verdict: Verdict | undefined;
  // Whoever asked meant the definition that they saw.
  if (row.revision !== revision) verdict = changed(row.deletedAt ? 'deleted' : 'edited');
  else if (window.closesAt <= moment.now) verdict = tooLate(moment.whyMissed(row, window));
  const ending = verdict && encodeEnding(verdict);
  return {
    member: id,
    row,
    request: {
      manual: true,
      id,
      name,
      ending,
      version: state.version,
      pool,
      timeout: parseDuration(timeout),
      ...window,
    },
    scheduledFor: manual.origin.scheduledFor ?? manual.at,
    target: occupied(row, verdict),
    verdict,
    manual,
    mayOverlap: false,
  };
}

/** The record that a ticket became, as far as this instance knows it. */
export function occurrenceOf(
  { request, row, step, manual, scheduledFor }: Ticket,
  { outcome, failure, result, output, steps }: Ending,
  run: { startedAt?: number; finishedAt: number; instance?: string },
): Occurrence {
  const occurrence: Occurrence = {
    id: request.id,
    schedule: request.name,
    revision: row.revision,
    trigger: 'schedule',
    count: step ? step.count : 1,
    scheduledFor: toIso(scheduledFor),
    through: step && step.count !== 1 ? toIso(step.through) : undefined,
    startedAt: run.startedAt === undefined ? undefined : toIso(run.startedAt),
    finishedAt: toIso(run.finishedAt),
    instance: run.instance,
    outcome,
    failure,
    result,
    output,
    steps,
  };
  return manual
    ? { ...manual.occurrence, ...occurrence, trigger: 'manual', revision: manual.occurrence.revision }
    : occurrence;
}

function occupied({ definition }: ScheduleRow, verdict: Verdict | undefined): Target | undefined {
  return verdict ? undefined : targetOf(definition.action as Action);
}
