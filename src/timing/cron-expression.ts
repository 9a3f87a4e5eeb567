import { Refusal } from '../model/refusal.ts';
import { FIELDS, type FieldValues, parseField } from './cron-field.ts';
import { adviceFor, readDialects } from './dialects.ts';

export interface CronExpression extends Record<keyof typeof FIELDS, FieldValues> {
  /** Debian joins the two day fields by AND when either starts with `*`, and by OR otherwise. */
  bothDays: boolean;
  /** Neither minute nor hour starts with `*`, so the expression follows the wall clock through a clock change. */
  fixedTime: boolean;
}

const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

type SixFields = [string, string, string, string, string, string];

export function parseCron(text: string): CronExpression {
  const [second, minute, hour, day, month, weekday] = splitFields(text.trim().replace(/\s*,\s*/g, ','));
  return {
    second: parseField(second, FIELDS.second),
    minute: parseField(minute, FIELDS.minute),
    hour: parseField(hour, FIELDS.hour),
    day: parseField(day, FIELDS.day),
    month: parseField(month, FIELDS.month),
    weekday: parseField(weekday, FIELDS.weekday),
    bothDays: day.startsWith('*') || weekday.startsWith('*'),
    fixedTime: !minute.startsWith('*') && !hour.startsWith('*'),
  };
}

function splitFields(text: string): SixFields {
  const readings = readDialects(text);
  if (readings.length > 0) throw refuse(adviceFor(text, readings));
  if (text.includes(':')) {
    throw refuse(`"${text}" holds ":"; write 02:30 daily as "30 2 * * *", or use "at" for one instant`);
  }
  const written = (text.startsWith('@') ? expandNickname(text) : text).split(/\s+/).filter(Boolean);
  if (written.length !== 5 && written.length !== 6) {
    throw refuse(
      `"${text}" needs 5 fields (minute hour day month weekday), or 6 with seconds first, not ${written.length}`,
    );
  }
  const fields = written.length === 5 ? ['0', ...written] : written;
  if (fields.some((field, index) => field.includes('?') && index !== 3 && index !== 5)) {
    throw refuse(`"${text}" has "?" outside the day fields; write * for any value`);
  }
  return fields.map((field) => (field === '?' ? '*' : field)) as SixFields;
}

function expandNickname(text: string): string {
  const expression = NICKNAMES.get(text.toLowerCase());
  if (expression) return expression;
  throw refuse(`"${text}" is not one of ${[...NICKNAMES.keys()].join(', ')}`);
}

function refuse(message: string): Refusal {
  return new Refusal('invalid', message);
}
