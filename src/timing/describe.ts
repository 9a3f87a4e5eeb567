import cronstrue from 'cronstrue';
import { LRUCache } from 'lru-cache';
import type { TimingFields } from '../model/schedule.ts';
import { parseCron } from './cron-expression.ts';
import { type Field, FIELDS, type FieldValues } from './cron-field.ts';
import { formatIn } from './instant.ts';

/** A repeating timing in words, without its zone. */
export function describeTiming({ cron, every }: Pick<TimingFields, 'cron' | 'every'>): string {
  return cron === undefined ? `Every ${every}` : descriptions.memo(cron);
}

// A list of schedules repeats its expressions, and each takes a tenth of a millisecond.
const descriptions = new LRUCache<string, string>({ max: 10_000, memoMethod: describeCron });

function describeCron(cron: string): string {
  // Described from what it matches: as written, "*/45" would read "every 45 minutes".
  const parsed = parseCron(cron);
  const spelled = (Object.keys(FIELDS) as (keyof typeof FIELDS)[]).map((key) =>
    spell(parsed[key], FIELDS[key]),
  );
  const [second, minute, hour, day, month, weekday] = spelled;
  const inWords = (days: string): string =>
    cronstrue.toString(`${second === '0' ? '' : second} ${minute} ${hour} ${days}`, {
      use24HourTimeFormat: true,
    });

  if (day === '*' || weekday === '*')
    return inWords(parsed.bothDays ? `${day} ${month} ${weekday}` : `* ${month} *`);
  const onWeekdays = cronstrue.toString(`* * * * ${weekday}`).replace(/^Every minute, (only )?(on )?/, '');
  return `${inWords(`${day} ${month} *`)}, ${parsed.bothDays ? 'if that is' : 'and also on'} ${onWeekdays}`;
}

function spell({ values, specials }: FieldValues, field: Field): string {
  if (values.length === field.cycle) return '*';
  const [first = 0, second = 0] = values;
  const step = second - first;
  const even =
    specials.length === 0 &&
    values.length > 2 &&
    values.every((value, index) => value === first + index * step);
  if (even && step === 1) return `${first}-${values.at(-1)}`;
  if (even && first === 0 && step * values.length === field.cycle) return `*/${step}`;
  return [...values, ...specials].join(',');
}

/** A timing in words, with its zone where that matters. */
export function describeSchedule(fields: TimingFields): string {
  const { cron, at, timezone } = fields;
  if (at !== undefined) return `Once, on ${formatIn(timezone, Date.parse(at))} ${timezone}`;
  return cron === undefined ? describeTiming(fields) : `${describeTiming(fields)} (${timezone})`;
}
