import { formatDuration, HOUR, MINUTE } from '../model/duration.ts';
import { type Field, FIELDS, parseField } from './cron-field.ts';
import { isZoneName } from './zone.ts';

// Translates other schedulers' expressions into the fields of a cronce schedule. cronce refuses such an expression
// and offers the translation as advice, so that all definitions are written in one language.

export type Fields = Partial<
  Record<'cron' | 'every' | 'at' | 'timezone' | 'jitter' | 'startAt' | 'endAt', string>
>;

export interface Reading {
  dialect: string;
  /** A string in place of fields explains why cronce has no equivalent. */
  fields: Fields | string;
}

const NAMES = FIELDS.weekday.names.map((name) => name.slice(0, 3).toUpperCase());
const FROM_ONE: Field = { ...FIELDS.weekday, label: 'day of week (1-7)', min: 1 };
const YEARS = /^(\*|\?|\d{4}([-,/]\d+)*|\*\/\d+)$/;

/** Empty if the text is in no other dialect. There are two readings if the text could be in either of two dialects. */
export function readDialects(text: string): Reading[] {
  const [, zone, afterZone] = /^(?:CRON_)?TZ=(\S+)\s+(.*)$/s.exec(text) ?? [];
  if (afterZone) return within(afterZone, "Go's cron", fromGo, { timezone: zone });
  const [, call, argument = ''] = /^(cron|rate|at)\((.*)\)$/is.exec(text) ?? [];
  if (call?.toLowerCase() === 'rate') return [{ dialect: 'AWS', fields: { every: argument.trim() } }];
  if (call?.toLowerCase() === 'at') return [{ dialect: 'AWS', fields: { at: argument.trim() } }];
  const every = /^@every\s+(\S+)$/i.exec(text)?.[1];
  if (every) return [{ dialect: "Go's cron", fields: { every } }];

  const parts = (call ? argument : text).trim().split(/\s+/);
  if (parts.length > 5 && isZoneName(parts.at(-1)!))
    return within(parts.slice(0, -1).join(' '), 'Sidekiq', fromSidekiq, { timezone: parts.at(-1) });
  if (parts.length === 5 && parts.some((part) => /(^|,)H($|[,(/])/.test(part)))
    return [{ dialect: 'Jenkins', fields: fromJenkins(parts) }];
  const last = parts.at(-1)!;
  if (parts.length === 6 && (call || parts[2] === '?' || parts[4] === '?'))
    return [{ dialect: 'AWS', fields: withYears(parts.slice(0, 5), last, FROM_ONE) }];
  if (parts.length === 7 && YEARS.test(last)) {
    const isQuartz = parts.includes('?');
    return [
      {
        dialect: isQuartz ? 'Quartz' : 'supercronic',
        fields: withYears(parts.slice(0, 6), last, isQuartz ? FROM_ONE : FIELDS.weekday),
      },
    ];
  }
  if (parts.length === 6 && /^\d{4}/.test(last))
    return [{ dialect: 'supercronic', fields: withYears(parts.slice(0, 5), last, FIELDS.weekday) }];
  if (parts.length === 6 && parts[3] === '?' && /(^|[,-])\d|^\*\/|^L$/i.test(last))
    return quartzOrSpring(parts);
  const isSidekiq = /(^|,)(last|-\d+)($|,)/i.test(parts.at(-3) ?? '') || /#(last|-1)/i.test(last);
  return isSidekiq ? [{ dialect: 'Sidekiq', fields: { cron: fromSidekiq(parts).join(' ') } }] : [];
}

/** Reads an expression that came with further fields, such as a zone. The expression may itself be in a dialect. */
function within(
  text: string,
  dialect: string,
  convert: (parts: string[]) => string[],
  beside: Fields,
): Reading[] {
  const inner = /^(CRON_)?TZ=/.test(text) ? [] : readDialects(text);
  const readings =
    inner.length > 0 ? inner : [{ dialect, fields: { cron: convert(text.split(/\s+/)).join(' ') } }];
  return readings.map((each) =>
    typeof each.fields === 'string' ? each : { ...each, fields: { ...each.fields, ...beside } },
  );
}

/** Rewrites a weekday field with names, because dialects number the weekdays differently. */
function named(text: string, numbering: Field): string {
  const nameOf = (value: number): string => NAMES[(value - numbering.min) % 7]!;
  if (text === '*' || text === '?') return '*';
  if (/^L$/i.test(text)) return 'SAT';
  if (text.includes('/')) return parseField(text, numbering).values.map(nameOf).join(',');
  if (/^0-7$/.test(text) && numbering.min === 0) return 'SUN-SAT';
  parseField(text.replace(/(?<=\d|[a-z]{3})L|#\d/gi, ''), numbering);
  return text.replace(/(?<!#)\d+/g, (digits) => nameOf(Number(digits))).toUpperCase();
}

function withNames(parts: string[], numbering: Field): string {
  const all = [
    ...parts.slice(0, -1).map((part) => (part === '?' ? '*' : part)),
    named(parts.at(-1)!, numbering),
  ];
  return (all.length === 6 && all[0] === '0' ? all.slice(1) : all).join(' ');
}

export function withYears(parts: string[], years: string, numbering: Field): Fields | string {
  const cron = withNames(parts, numbering);
  if (/^(\*|\?|\*\/1)$/.test(years)) return { cron };
  const [, from, through = from] = /^(\d{4})(?:-(\d{4}))?$/.exec(years) ?? [];
  if (from) return { cron, startAt: `${from}-01-01`, endAt: `${through}-12-31` };
  return `cronce has no year field; write one schedule for each run of years, with cron: "${cron}", startAt and endAt`;
}

function quartzOrSpring(parts: string[]): Reading[] {
  const spring = { dialect: "Spring or Go's cron", fields: { cron: withNames(parts, FIELDS.weekday) } };
  if (/(^|[,-])0/.test(parts[5]!)) return [spring];
  const quartz = { dialect: 'Quartz', fields: { cron: withNames(parts, FROM_ONE) } };
  return /^L$/i.test(parts[5]!) ? [quartz] : [quartz, spring];
}

/** Rewrites two restricted day fields so that either may match. Debian needs both if one starts with `*`. */
export function eitherDay(parts: string[]): string[] {
  const [day, month, weekday] = parts.slice(-3) as [string, string, string];
  if (parts.length < 5 || [day, weekday].some((part) => /^(\*(\/1)?|\?)$/.test(part))) return parts;
  return [...parts.slice(0, -3), day.replace(/^\*/, '1-31'), month, weekday.replace(/^\*/, '0-6')];
}

function fromGo(parts: string[]): string[] {
  return parts.length < 5 ? parts : [withNames(eitherDay(parts), FIELDS.weekday)];
}

function fromSidekiq(parts: string[]): string[] {
  if (parts.length < 5) return parts;
  const [day, month, weekday] = parts.slice(-3) as [string, string, string];
  const fromEnd = day.replace(/(?<=^|,)(?:last|-(\d+))(?=$|,)/gi, (_, count = '1') =>
    count === '1' ? 'L' : `L-${count - 1}`,
  );
  return [
    withNames([...parts.slice(0, -3), fromEnd, month, weekday.replace(/#(last|-1)/gi, 'L')], FIELDS.weekday),
  ];
}

function fromJenkins(parts: string[]): Fields | string {
  const { cron, jitter } = withoutHashes(parts);
  const [minute, hour, day, month, weekday] = cron.split(' ') as [string, string, string, string, string];
  if (day.startsWith('*') || weekday.startsWith('*'))
    return { cron: withNames(cron.split(' '), FIELDS.weekday), jitter };
  // Jenkins needs both day fields to match.
  const week = ['1-7', '8-14', '15-21', '22-28'].indexOf(day) + 1;
  if (week === 0)
    return 'Jenkins joins the two day fields by AND, which cronce can express only as MON#1 to MON#5';
  const days = parseField(weekday, FIELDS.weekday).values.map((value) => `${NAMES[value]}#${week}`);
  return { cron: `${minute} ${hour} * ${month} ${days.join(',')}`, jitter };
}

/** Replaces Jenkins's `H` (any one value in a range) with the range's first value, and a `jitter` to spread starts. */
export function withoutHashes(parts: string[]): { cron: string; jitter?: string } {
  const spreads: number[] = [];
  const fields = [
    FIELDS.minute,
    FIELDS.hour,
    { ...FIELDS.day, max: 28 },
    FIELDS.month,
    { ...FIELDS.weekday, max: 6 },
  ];
  const firsts = parts.map((part, index) =>
    part.replace(
      /(?<=^|,)H(?:\((\d+)-(\d+)\))?(?:\/(\d+))?(?=$|,)/g,
      (_, from?: string, through?: string, step?: string) => {
        const [first, last] = [Number(from ?? fields[index]!.min), Number(through ?? fields[index]!.max)];
        // Even the latest start must stay inside the range.
        const spread = step ? ((last - first) % Number(step)) + 1 : last - first + 1;
        spreads[index] = part.includes(',') ? 1 : spread;
        return step ? `${first}-${last}/${step}` : String(first);
      },
    ),
  );
  const [minutes = 1, hours = 1] = spreads;
  const jitter = minutes === 60 ? hours * HOUR : minutes * MINUTE;
  return { cron: firsts.join(' '), jitter: jitter > MINUTE ? formatDuration(jitter) : undefined };
}

/** The advice for some readings, as fields in YAML. */
export function adviceFor(text: string, readings: Reading[]): string {
  const advice = ({ fields }: Reading): string => {
    if (typeof fields === 'string') return fields;
    const given = Object.entries(fields).flatMap(([field, value]) =>
      value ? `${field}: ${JSON.stringify(value)}` : [],
    );
    return `write { ${given.join(', ')} }`;
  };
  if (readings.length === 1)
    return `"${text}" is written for ${readings[0]!.dialect}; ${advice(readings[0]!)}`;
  const each = readings.map((reading) => `if it is from ${reading.dialect}, ${advice(reading)}`);
  return `"${text}" has a numeric weekday, which Quartz and Spring number differently; ${each.join('; ')}`;
}
