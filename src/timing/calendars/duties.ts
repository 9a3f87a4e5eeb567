import { DAY } from '../../model/duration.ts';
import type { TimingFields } from '../../model/schedule.ts';
import { businessDaysOf } from '../timing.ts';
import { zoneNamed } from '../zone.ts';
import { dateOfDay, dayOfWall } from './days.ts';

/** What an instant of a timing stands for, whichever day a calendar puts it on. */
export interface Duty {
  /** The instant's nominal date. With `businessDay`, its month and each number that it matches, as in `2027-01 #3`. */
  keys: string[];
  /** Its time of day, in milliseconds. */
  time: number;
}

export function dutyOf(fields: TimingFields, instant: number): Duty {
  const [days, wall] = [businessDaysOf(fields), zoneNamed(fields.timezone).wallAt(instant)];
  const day = dayOfWall(wall);
  const places = days?.placesOf(day)?.map((place) => `${dateOfDay(day).slice(0, 7)} #${place}`);
  return { keys: places ?? [dateOfDay(days?.nominalDayOf(instant) ?? day)], time: wall - day * DAY };
}
