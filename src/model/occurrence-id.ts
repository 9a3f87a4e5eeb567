import { createHash } from 'node:crypto';
import { toIso } from './iso.ts';

const STAMP = /@(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d{3})?Z$/;

/** For example `nightly-invoices@20270105T023000Z`. */
export function scheduledId(name: string, instant: number): string {
  return `${name}@${toIso(instant).replace(/\.000|[-:.]/g, '')}`;
}

export function manualId(name: string, key: string): string {
  return `${name}@manual-${createHash('sha256').update(key).digest('hex').slice(0, 20)}`;
}

export function isOccurrenceId(text: string): boolean {
  return /^[\w.-]+@[\w-]{1,40}$/.test(text);
}

export function scheduleOf(id: string): string {
  const end = id.indexOf('@');
  return end < 0 ? id : id.slice(0, end);
}

/** The instant in a scheduled occurrence's id. */
export function instantOf(id: string): number | undefined {
  const match = STAMP.exec(id);
  if (!match) return undefined;
  const [, year, month, day, hour, minute, second, millisecond = '000'] = match;
  const instant = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}.${millisecond}Z`);
  return Number.isNaN(instant) ? undefined : instant;
}
