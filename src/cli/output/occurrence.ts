import type { Occurrence, StepRecord } from '../../model/occurrence.ts';
import { durationOf, OUTLOOK, rerunOf, roughly, safetyOf, whatHappened } from '../../model/words.ts';
import { programName } from '../terminal.ts';
import { type Cell, print, printFacts, printRows, state, styled } from './print.ts';
import { when } from './schedule.ts';

export function took(run: Occurrence | StepRecord): string {
  const duration = durationOf(run);
  return duration === undefined ? '' : roughly(duration);
}

function rerunCommand(occurrence: Occurrence): string {
  const { for: original, fromStep, force } = rerunOf(occurrence);
  return `${programName()} run ${occurrence.schedule} --for ${original}${fromStep ? ` --from-step ${fromStep}` : ''}${force ? ' --force' : ''}`;
}

/** Answers the questions that are asked at three in the morning. */
export function printOccurrence(
  occurrence: Occurrence,
  timezone: string,
  heading?: string,
  reruns: Occurrence[] = [],
): void {
  const { id, outcome, failure, through, requestedBy, note, steps = [] } = occurrence;
  print(...(heading ? [heading] : []), styled('bold', id), state(outcome));
  printFacts({
    'Scheduled for': when(occurrence.scheduledFor, timezone),
    Through: through && when(through, timezone),
    'Asked for by': requestedBy && `${requestedBy}${occurrence.for ? `, for ${occurrence.for}` : ''}`,
    'What happened': `${whatHappened(occurrence)}${failure ? ` [${failure.code}]` : ''}`,
    'Will it pass': failure && OUTLOOK[failure.class],
    'Any effect': failure && (reruns.length > 0 ? 'It has been run by hand since.' : safetyOf(occurrence)),
    Note: note && `${note.text} (${note.by})`,
    'Already run': reruns.map((rerun) => `as ${rerun.id} (${rerun.outcome})`).join(', '),
    'Run by hand': failure && reruns.every((rerun) => rerun.failure) && rerunCommand(occurrence),
    Output: occurrence.output && `${programName()} logs ${id}`,
  });
  printRows(
    steps.map((step): Cell[] => [step.name, state(step.outcome), took(step), step.failure?.reason ?? '']),
    '    ',
  );
}
