import { isBuiltIn } from '../../model/calendar.ts';
import { check } from '../../model/check.ts';
import { LIMITS } from '../../model/limits.ts';
import { inField, Refusal } from '../../model/refusal.ts';
import { listOf, type TimingFields } from '../../model/schedule.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { parseInstant } from '../../timing/instant.ts';
import { previewOf } from '../../timing/preview.ts';
import { timingOf } from '../../timing/timing.ts';
import { zoneNamed } from '../../timing/zone.ts';
import { connect, type RemoteOptions } from '../connect.ts';
import { print, printJson, styled } from '../output/print.ts';
import { printPreview } from '../output/schedule.ts';

type NextOptions = RemoteOptions & Partial<TimingFields> & { count: number; after?: string };

export async function next(
  words: string[],
  { server, dataDir, json, count, after, ...given }: NextOptions,
): Promise<void> {
  if (count > LIMITS.preview) throw new Refusal('invalid', `--count must be at most ${LIMITS.preview}`);
  const fields = await timingFrom(words, given);
  const from =
    after === undefined ? Date.now() : inField('after', () => parseInstant(after, fields.timezone));
  // Only the server knows a calendar of one's own.
  const preview = listOf(fields.calendar).every(isBuiltIn)
    ? previewOf(fields, from, count)
    : await (await connect({ server, dataDir })).preview({ ...fields, after, count });
  if (json) return printJson(preview);
  print(styled('bold', describeSchedule(fields)));
  printPreview(preview, fields.timezone, from);
}

async function timingFrom(words: string[], given: Partial<TimingFields>): Promise<TimingFields> {
  const { timezone = 'UTC', ...others } = given;
  try {
    if (words.length > 0 && Object.keys(others).length === 0) {
      // Loading the schema would double the time that this takes.
      const fields = { cron: words.join(' '), timezone: zoneNamed(timezone).name, enabled: true };
      timingOf(fields);
      return fields;
    }
    const { timingSchema } = await import('../../scheduler/timing-fields.ts');
    return check(timingSchema, words.length > 0 ? { cron: words.join(' '), ...given } : given);
  } catch (error) {
    if (words.length <= 1 || !(error instanceof Refusal)) throw error;
    throw new Refusal('invalid', `${error.message}\nquote the expression, or the shell expands each *`);
  }
}
