import { LRUCache } from 'lru-cache';
import { Refusal } from '../model/refusal.ts';

export interface Field {
  label: string;
  min: number;
  max: number;
  /** How many distinct values the field has. For weekdays this is 7, since both 0 and 7 are Sunday. */
  cycle: number;
  names?: string[];
}

const MONTHS = 'january february march april may june july august september october november december';
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday';

export const FIELDS = {
  second: { label: 'second', min: 0, max: 59, cycle: 60 },
  minute: { label: 'minute', min: 0, max: 59, cycle: 60 },
  hour: { label: 'hour', min: 0, max: 23, cycle: 24 },
  day: { label: 'day of month', min: 1, max: 31, cycle: 31 },
  month: { label: 'month', min: 1, max: 12, cycle: 12, names: MONTHS.split(' ') },
  weekday: { label: 'day of week', min: 0, max: 7, cycle: 7, names: WEEKDAYS.split(' ') },
} satisfies Record<string, Field>;

export interface FieldValues {
  /** In ascending order. */
  values: number[];
  /** Items with `L`, `W` or `#`, in a normalized spelling. */
  specials: string[];
}

const RANGE = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/;

/** Expands one field of a cron expression into the values that it matches. */
export function parseField(text: string, field: Field): FieldValues {
  return parsed.memo(`${field.label} ${text}`, { context: { text, field } });
}

// Expressions that differ still share most of their fields, such as "*".
const parsed = new LRUCache<string, FieldValues, { text: string; field: Field }>({
  max: 5000,
  memoMethod: (_key, _stale, { context }): FieldValues => expand(context.text, context.field),
});

function expand(text: string, field: Field): FieldValues {
  const values = new Set<number>();
  const specials: string[] = [];
  for (const item of text.split(',')) {
    const special = parseSpecial(item, field);
    if (special) specials.push(special);
    else for (const value of parseRange(item, field)) values.add(value);
  }
  return { values: [...values].toSorted((a, b) => a - b), specials };
}

function parseRange(item: string, field: Field): number[] {
  const match = RANGE.exec(item);
  if (!match) throw refuse(field, `"${item}" is not a value, a range or a step`);
  const [, from, to, stepText] = match;
  const step = Number(stepText ?? 1);
  if (step < 1 || step > field.cycle) {
    throw refuse(field, `the step in "${item}" must be 1-${field.cycle}; for a longer interval use "every"`);
  }
  const first = from ? parseValue(from, field) : field.min;
  let last = from && !stepText ? first : field.max;
  if (to) last = parseValue(to, field);
  if (last < first) last += field.cycle;
  const values: number[] = [];
  for (let value = first; value <= last; value += step)
    values.push(((value - field.min) % field.cycle) + field.min);
  return values;
}

function parseSpecial(item: string, field: Field): string | undefined {
  if (field === FIELDS.day) {
    if (/^LW?$/i.test(item)) return item.toUpperCase();
    const before = /^L-(\d+)$/i.exec(item)?.[1];
    if (before && Number(before) > 30) throw refuse(field, `the number in "${item}" must be 0-30`);
    if (before) return Number(before) === 0 ? 'L' : `L-${Number(before)}`;
    const nearest = /^(\d+)W$/i.exec(item);
    if (nearest) return `${parseValue(nearest[1]!, field)}W`;
  }
  if (field === FIELDS.weekday) {
    const [, weekday, nth] = /^(\w+?)(?:#?L|#(\d+))$/i.exec(item) ?? [];
    if (nth && !/^[1-5]$/.test(nth)) throw refuse(field, `the number after # in "${item}" must be 1-5`);
    if (weekday) return `${parseValue(weekday, field) % field.cycle}${nth ? `#${nth}` : 'L'}`;
  }
  return undefined;
}

function parseValue(text: string, field: Field): number {
  const named =
    text.length < 3 ? -1 : (field.names?.findIndex((name) => name.startsWith(text.toLowerCase())) ?? -1);
  if (named >= 0) return named + field.min;
  if (/^\d+$/.test(text) && Number(text) >= field.min && Number(text) <= field.max) return Number(text);
  const orName = field.names ? ` or a name such as ${field.names[1]!.slice(0, 3).toUpperCase()}` : '';
  throw refuse(field, `"${text}" must be ${field.min}-${field.max}${orName}`);
}

function refuse(field: Field, cause: string): Refusal {
  return new Refusal('invalid', `in the ${field.label} field, ${cause}`);
}
