import { z } from 'zod';
import { CLASSES } from '../model/failure.ts';
import { word } from '../model/fields.ts';
import type { Ending } from '../model/occurrence.ts';
import type { Classify } from '../model/schedule.ts';

export const classifySchema = z.record(
  z
    .string()
    .regex(
      /^(\d{1,3}|[2-5]xx|[\dA-Z]{5})$/,
      'must be an HTTP status (404, or 5xx), an exit code or an SQLSTATE',
    ),
  word([...CLASSES, 'succeeded', 'skipped']),
);

/** Applies a schedule's `classify` overrides. They never change the effect, which is a fact about what happened. */
export function reclassify(ending: Ending, classify: Classify | undefined): Ending {
  if (!classify || !ending.result) return ending;
  const { status, exitCode, sqlState } = ending.result;
  const answer = String(status ?? exitCode ?? sqlState);
  const ruling = classify[answer] ?? (status === undefined ? undefined : classify[`${answer[0]}xx`]);
  if (!ruling) return ending;
  if (ruling === 'succeeded') return { ...ending, outcome: 'succeeded', failure: undefined };
  const failure = ending.failure ?? {
    class: 'transient',
    code: 'classified',
    effect: 'possible',
    reason: `the schedule counts ${answer} as ${ruling}`,
  };
  if (ruling === 'skipped') return { ...ending, outcome: 'skipped', failure };
  return { ...ending, outcome: 'failed', failure: { ...failure, class: ruling } };
}
