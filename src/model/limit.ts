import { z } from 'zod';
import { DAY, HOUR, MINUTE, parseDuration, SECOND } from './duration.ts';
import { name, parsedText } from './fields.ts';
import { Refusal } from './refusal.ts';

export const MOST_LIMITS = 10_000;
const MOST_STARTS = 100_000;
const UNITS: [spelling: RegExp, length: number][] = [
  [/^(s|secs?|seconds?)$/i, SECOND],
  // "M" could mean a month.
  [/^(m|[Mm]ins?|[Mm]inutes?|MINS?|MINUTES?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/i, HOUR],
  [/^(d|days?)$/i, DAY],
];

/** Reads `100/s`, `600/minute` or `50/10m`. The result allows `starts` starts in any span of `per` milliseconds. */
export function parseRate(text: string): { starts: number; per: number } {
  const [, count, span = ''] = /^\s*(\d+)\s*(?:\/|per\s)\s*(.+?)\s*$/i.exec(text) ?? [];
  const unit = UNITS.find(([spelling]) => spelling.test(span))?.[1];
  if (!count || !(unit || /^\d/.test(span)))
    throw new Refusal('invalid', `"${text}" is not a rate; write it as 100/s, 600/m or 50/10m`);
  const per = unit ?? parseDuration(span);
  const starts = Number(count);
  if (starts < 1 || starts > MOST_STARTS || per < SECOND || per > DAY)
    throw new Refusal('invalid', `"${text}" must be 1 to ${MOST_STARTS} starts, in a span of 1s to 1d`);
  return { starts, per };
}

export const limitFields = z.strictObject({
  concurrent: z.int().min(1).max(1_000_000).optional().describe('The most that may run at once'),
  rate: parsedText(parseRate).optional().describe('The most that may start in any span, such as 100/s'),
});

export const limitSchema = limitFields.refine(
  ({ concurrent, rate }) => concurrent ?? rate,
  'a limit needs concurrent, rate or both',
);

export type Limit = z.output<typeof limitSchema>;

/** By name. */
export const limitsSchema = z
  .record(name, limitSchema)
  .refine((limits) => Object.keys(limits).length <= MOST_LIMITS, `must have at most ${MOST_LIMITS} limits`);

export interface LimitView extends Limit {
  name: string;
  source: string;
  updatedAt: string;
  updatedBy: string;
  /** How many occurrences hold a place in it, and how many wait for one. */
  running: number;
  waiting: number;
  /** How many schedules name it. */
  schedules: number;
}
