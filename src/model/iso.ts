import { DAY } from './duration.ts';

let known = { day: Number.NaN, date: '' };

/** Like `toISOString`, but ten times faster. It caches the date, since nearly all calls are for the same day. */
export function toIso(instant: number): string {
  const day = Math.floor(instant / DAY);
  if (day !== known.day) known = { day, date: new Date(instant).toISOString().slice(0, -13) };
  const time = Math.floor(instant) - day * DAY;
  const digits = (value: number, scale: number): string => String(scale + Math.floor(value)).slice(1);
  return `${known.date}${digits(time / 3_600_000, 100)}:${digits((time / 60_000) % 60, 100)}:${digits((time / 1000) % 60, 100)}.${digits(time % 1000, 1000)}Z`;
}
