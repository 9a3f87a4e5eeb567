import { toIso } from '../../model/iso.ts';
import { LIMITS } from '../../model/limits.ts';
import { Refusal } from '../../model/refusal.ts';
import { describeSchedule, describeTiming } from '../../timing/describe.ts';
import { parseInstant } from '../../timing/instant.ts';
import { nextInstants, timingOf } from '../../timing/timing.ts';
import { zoneNamed } from '../../timing/zone.ts';
import { print, printJson, styled } from '../output/print.ts';
import { printNextTimes } from '../output/schedule.ts';

export function next(
  words: string[],
  options: { timezone: string; count: number; after?: string; json?: boolean },
): void {
  const { count } = options;
  if (count > LIMITS.preview) throw new Refusal('invalid', `--count must be at most ${LIMITS.preview}`);
  const fields = { cron: words.join(' '), timezone: zoneNamed(options.timezone).name, enabled: true };
  const after = options.after === undefined ? Date.now() : parseInstant(options.after, fields.timezone);
  try {
    timingOf(fields);
  } catch (error) {
    if (words.length === 1) throw error;
    throw new Refusal(
      'invalid',
      `${(error as Error).message}\nquote the expression, or the shell expands each *`,
    );
  }
  if (options.json)
    return printJson({
      description: describeTiming(fields),
      times: nextInstants(timingOf(fields), after, count).map(toIso),
    });
  print(styled('bold', describeSchedule(fields)));
  printNextTimes(fields, after, count);
}
