import { DAY, isDuration, MINUTE, parseDuration } from '../model/duration.ts';
import { toIso } from '../model/iso.ts';
import { Refusal } from '../model/refusal.ts';
import { zoneNamed } from './zone.ts';

export const LAST_INSTANT = Date.UTC(2200, 0, 1) - 1;

const DATE = /(\d{4})[-/.](\d\d?)[-/.](\d\d?)/.source;
const TIME = /(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?=\s*[ap]))(?:\s*([ap])\.?m\.?)?/.source;
const OFFSET = /(Z|UTC|GMT|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)/.source;
const INSTANT = new RegExp(`^${DATE}(?:(?:T| +)${TIME} *${OFFSET}?)?$`, 'i');

export function isDateOnly(text: string): boolean {
  return !/:|m\.?$/i.test(text);
}

/**
 * Reads a date that starts with its year, with or without a time. Text with no offset is read in
 * `timezone`; a date alone means the `edge` of that day.
 */
export function parseInstant(text: string, timezone: string, edge: 'start' | 'end' = 'start'): number {
  const instant = read(text, timezone, edge);
  if (instant < 0 || instant > LAST_INSTANT)
    throw new Refusal('invalid', `"${text}" must be in the years 1970-2199`);
  return instant;
}

/** Reads an instant, or a duration that is counted from `start`. */
export function instantAfter(start: number, text: string, timezone: string): number {
  return isDuration(text) ? start + parseDuration(text) : parseInstant(text, timezone);
}

function read(text: string, timezone: string, edge: 'start' | 'end'): number {
  const match = INSTANT.exec(text.trim());
  if (!match) {
    throw new Refusal(
      'invalid',
      `"${text}" is not a date with its year first, such as 2027-01-05 or 2027-01-05T02:30:00Z`,
    );
  }
  const [
    ,
    year,
    month,
    day,
    clock,
    minute,
    second,
    fraction = '',
    half,
    offset,
    sign,
    offsetHours,
    offsetMinutes,
  ] = match;
  if (half && (Number(clock) < 1 || Number(clock) > 12))
    throw new Refusal('invalid', `"${text}" must have an hour of 1-12 before AM or PM`);
  const hour = half ? String((Number(clock) % 12) + (/p/i.test(half) ? 12 : 0)) : clock;
  const written = `${year}-${pad(month)}-${pad(day)}T${pad(hour)}:${pad(minute)}:${pad(second)}.${fraction.padEnd(3, '0').slice(0, 3)}Z`;
  const wall = Date.parse(written);
  if (Number.isNaN(wall) || toIso(wall) !== written) {
    throw new Refusal('invalid', `"${text}" is not a date and time that exists`);
  }
  if (offset)
    return (
      wall - (sign === '-' ? -MINUTE : MINUTE) * (Number(offsetHours ?? 0) * 60 + Number(offsetMinutes ?? 0))
    );

  const zone = zoneNamed(timezone);
  if (hour === undefined) return edge === 'start' ? zone.firstReach(wall) : zone.firstReach(wall + DAY) - 1;
  const instants = zone.instantsOf(wall);
  if (instants.length === 1) return instants[0]!;
  const cause = instants.length === 0 ? 'is skipped' : 'happens twice';
  throw new Refusal(
    'invalid',
    `"${text}" ${cause} in ${timezone} when the clocks change; add an offset such as +01:00`,
  );
}

/** The calendar date at an instant, as `2027-01-05`. */
export function dateIn(timezone: string, instant: number): string {
  return toIso(zoneNamed(timezone).wallAt(instant)).slice(0, 10);
}

/** As `Tue 2027-01-05 02:30`, with seconds only if there are any. */
export function formatIn(timezone: string, instant: number): string {
  const wall = new Date(zoneNamed(timezone).wallAt(instant));
  return `${wall.toUTCString().slice(0, 3)} ${wall.toISOString().slice(0, 19).replace('T', ' ').replace(/:00$/, '')}`;
}

/** Writes instants with the name of their zone. */
export function inZone(timezone: string): (instant: string) => string {
  return (instant) => `${formatIn(timezone, Date.parse(instant))} ${timezone}`;
}

function pad(digits = '0'): string {
  return digits.padStart(2, '0');
}
