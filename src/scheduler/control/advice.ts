import type { Action } from '../../actions/kinds.ts';
import { suggest } from '../../model/check.ts';
import type { Failure } from '../../model/failure.ts';
import {
  isFinished,
  mayHaveRun,
  type Occurrence,
  type RerunAdvice,
  type Resolution,
} from '../../model/occurrence.ts';
import { refuseFields } from '../../model/refusal.ts';
import { resolutionInWords } from '../../model/words.ts';
import type { Rerun } from '../../store/history/records.ts';
import type { CurrentSchedule } from './lookup.ts';
import { riskAcrossEdit } from './periods.ts';

// Whether a rerun is safe, and from which step. Every interface, and every catch-up, asks here. Pure.

/** An occurrence that a manual run may stand in for, and every attempt at it so far. */
export interface Original {
  id: string;
  scheduledFor: number;
  /** Its record, or the stretch that has it. */
  record?: Occurrence;
  resolution?: Resolution;
  reruns: Rerun[];
  /** If the schedule has been retimed: its other records, which may be for the same period. */
  others: Occurrence[];
}

export function adviceOn(schedule: CurrentSchedule, original: Original): RerunAdvice {
  const fromStep = stepToResume(stepNames(schedule), original);
  return {
    for: original.id,
    fromStep,
    risk: riskOfRepeating(schedule, original, fromStep),
    seen: latestAttempt(original),
  };
}

export function latestAttempt({ id, reruns }: Original): string {
  return reruns.at(-1)?.id ?? id;
}

/**
 * Why a rerun could repeat work. Returns nothing only if every attempt so far provably had no effect. With `fromStep`,
 * only the steps from there on count.
 */
export function riskOfRepeating(
  schedule: CurrentSchedule,
  { id, scheduledFor, record, resolution, reruns, others }: Original,
  fromStep: string | undefined,
): string | undefined {
  const steps = stepsFrom(stepNames(schedule), fromStep);
  const unknown = `there is no record of ${id}, or of a run for it, so it may have taken effect`;
  const risks = reruns.map(({ record: run }) => {
    if (!run) return unknown;
    if (run.for !== undefined) return riskOf(run, steps);
    return mayHaveRun(run) ? `${run.id} was run by hand after it, and may have done its work` : undefined;
  });
  return (
    risks.findLast(Boolean) ??
    (record ? riskOf(record, steps) : unknown) ??
    (resolution?.type === 'acknowledged'
      ? `${resolutionInWords(resolution)}, so its work may have been done in another way`
      : undefined) ??
    riskAcrossEdit(schedule, scheduledFor, record, others) ??
    (scheduledFor <= schedule.resetThrough
      ? 'Redis has been reset since it was due, and may have forgotten a run for it'
      : undefined)
  );
}

function stepNames({ row }: CurrentSchedule): string[] {
  const action = row.definition.action as Action;
  return action.type === 'steps' ? action.steps.map((step) => step.name) : [];
}

/** The step after the last step that any attempt completed. Nothing if that is the first step, or if all are done. */
function stepToResume(names: string[], { record, reruns }: Original): string | undefined {
  const attempts = [record, ...reruns.flatMap((rerun) => (rerun.record?.for ? rerun.record : []))];
  const steps = attempts.flatMap((attempt) => attempt?.steps ?? []);
  const done = steps.filter(({ outcome }) => outcome === 'succeeded').map(({ name }) => names.indexOf(name));
  const begunAt = attempts.map((attempt) => names.indexOf(attempt?.fromStep ?? ''));
  let next = Math.max(0, ...done.map((index) => index + 1), ...begunAt);
  // A completed step has been renamed or removed. A new name before the first known step is probably the renamed step.
  if (done.includes(-1))
    next = Math.max(
      next,
      names.findIndex((name, index) => index >= next && steps.some((step) => step.name === name)),
    );
  // The steps may have been reordered since. Never skip a step that is still to do.
  const isToDo = (name: string, index: number): boolean =>
    index >= Math.max(...begunAt) && !done.includes(index) && steps.some((step) => step.name === name);
  if (names.some(isToDo)) next = Math.min(next, names.findIndex(isToDo));
  return next > 0 ? names[next] : undefined;
}

interface Steps {
  all: string[];
  toRun: string[];
}

function stepsFrom(all: string[], fromStep: string | undefined): Steps | undefined {
  if (fromStep === undefined) return undefined;
  if (all.includes(fromStep)) return { all, toRun: all.slice(all.indexOf(fromStep)) };
  const message =
    all.length > 0 ? `there is no such step; ${suggest(fromStep, all)}` : 'this action has no steps';
  throw refuseFields([{ field: 'fromStep', message }]);
}

function riskOf(attempt: Occurrence, steps: Steps | undefined): string | undefined {
  const { id, outcome, failure, result, steps: taken } = attempt;
  if (!isFinished(outcome)) return `${id} is still ${outcome}`;
  if ((failure?.code === 'already_ran' && outcome === 'skipped') || result?.movedTo) return failure!.reason;
  // A lost attempt may have gone on past the last step that was stored.
  if (!steps || !taken || outcome === 'lost') return effectOf(id, attempt);
  // A step that is no longer in the action may have been renamed to a step that is now to run.
  const hasNewName = steps.toRun.some((name) => !taken.some((step) => step.name === name));
  return taken
    .filter(({ name }) => steps.toRun.includes(name) || (hasNewName && !steps.all.includes(name)))
    .map((step) => effectOf(`the step "${step.name}" of ${id}`, step))
    .find(Boolean);
}

function effectOf(what: string, { failure }: { failure?: Failure }): string | undefined {
  if (!failure) return `${what} succeeded`;
  return failure.effect === 'possible' ? `${what} may have taken effect (${failure.reason})` : undefined;
}
