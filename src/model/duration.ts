import { Refusal } from './refusal.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = { w: 7 * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const PART =
  /\s*(\d+(?:\.\d+)?)\s*(ms|milliseconds?|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?)(?![a-z])(?:\s*,|\s+and\b)?\s*/giy;

/** Milliseconds in text such as `90s`, `1h30m` or `5 minutes`. */
export function parseDuration(text: string): number {
  let total = 0;
  let read = 0;
  PART.lastIndex = 0;
  for (let part = PART.exec(text); part; part = PART.exec(text)) {
    if (part[2] === 'M')
      throw new Refusal('invalid', `"${text}" could mean minutes or months; write m for minutes`);
    const unit = /^(ms|milli)/i.test(part[2]!) ? 'ms' : part[2]![0]!.toLowerCase();
    total += Number(part[1]) * UNITS[unit]!;
    read = PART.lastIndex;
  }
  if (read === 0 || read < text.length) {
    throw new Refusal(
      'invalid',
      `"${text}" is not a duration; use a unit (ms, s, m, h, d, w), as in 90s or 1h30m`,
    );
  }
  return Math.round(total);
}

/** For a field that takes a duration or a date: whether the text is meant as a duration. */
export function isDuration(text: string): boolean {
  return /^\s*\d+(\.\d+)?\s*[a-z]/i.test(text);
}

/** The exact inverse of `parseDuration`. */
export function formatDuration(milliseconds: number): string {
  let rest = Math.round(milliseconds);
  let text = '';
  for (const [unit, size] of Object.entries(UNITS)) {
    if (unit === 'w' || rest < size) continue;
    text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || '0s';
}
