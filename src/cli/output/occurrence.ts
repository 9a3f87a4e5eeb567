import {
  isUnresolved,
  type Occurrence,
  type RerunAdvice,
  type StepRecord,
  type StretchItem,
} from '../../model/occurrence.ts';
import type { Page } from '../../model/page.ts';
import {
  durationOf,
  OUTLOOK,
  resolutionInWords,
  roughly,
  safetyOf,
  standingOf,
  whatHappened,
} from '../../model/words.ts';
import type { Reruns } from '../../scheduler/control/occurrences.ts';
import { programName } from '../terminal.ts';
import { type Cell, print, printFacts, printRows, state, styled } from './print.ts';
import { when } from './schedule.ts';

export function took(run: Occurrence | StepRecord): string {
  const duration = durationOf(run);
  return duration === undefined ? '' : roughly(duration);
}

function rerunCommand(schedule: string, { for: original, fromStep, risk, seen }: RerunAdvice): string {
  return `${programName()} run ${schedule} --for ${original}${fromStep ? ` --from-step ${fromStep}` : ''}${risk ? ` --force --seen ${seen}` : ''}`;
}

/** Prints what happened, whether it will happen again, whether a run by hand is safe, and the commands to use next. */
export function printOccurrence(
  occurrence: Occurrence,
  timezone: string,
  heading?: string,
  { items: reruns = [], advice }: Partial<Reruns> = {},
): void {
  const { id, outcome, failure, through, requestedBy, note, steps = [] } = occurrence;
  const span = `${occurrence.schedule} --since ${occurrence.scheduledFor} --until ${through}`;
  print(...(heading ? [heading] : []), styled('bold', id), state(outcome));
  printFacts({
    'Scheduled for': when(occurrence.scheduledFor, timezone),
    Through: through && when(through, timezone),
    'Asked for by':
      requestedBy &&
      `${requestedBy}${occurrence.for ? `, for ${occurrence.for}` : ''}${occurrence.forced ? ', with force' : ''}`,
    'What happened': `${whatHappened(occurrence)}${failure ? ` [${failure.code}]` : ''}`,
    Outlook: failure && OUTLOOK[failure.class],
    'Any effect': failure && safetyOf(failure, advice),
    State: standingOf(occurrence),
    Note: note && `${note.text} (${note.by})`,
    [occurrence.for ? 'Other runs for it' : 'Already run']: reruns
      .map((rerun) => `as ${rerun.id} (${rerun.outcome})`)
      .join(', '),
    'Run by hand':
      failure &&
      advice &&
      reruns.every((rerun) => rerun.failure) &&
      rerunCommand(occurrence.schedule, advice),
    'Catch up': through && isUnresolved(occurrence) && `${programName()} catch-up ${span}`,
    Acknowledge: isUnresolved(occurrence) && `${programName()} ack ${through ? span : id}`,
    Output: occurrence.output && `${programName()} logs ${id}`,
  });
  printRows(
    steps.map((step): Cell[] => [step.name, state(step.outcome), took(step), step.failure?.reason ?? '']),
    '    ',
  );
}

export function printStretch({ schedule }: Occurrence, { items, nextCursor }: Page<StretchItem>): void {
  print(
    `Its ${nextCursor ? 'first ' : ''}occurrences. To run one: ${programName()} run ${schedule} --for ID`,
  );
  printRows(
    items.map(({ id, unresolved, resolution }) => [
      id,
      resolution ? resolutionInWords(resolution) : unresolved ? 'unresolved' : '',
    ]),
    '  ',
  );
}
