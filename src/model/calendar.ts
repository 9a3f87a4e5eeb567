import type { z } from 'zod';
import type { calendarFields } from './calendar-schema.ts';
import { toIso } from './iso.ts';

export const BUILT_IN_CALENDARS = ['weekdays', 'target', 'gb-eng', 'us-federal', 'nyse'] as const;
export type BuiltInCalendar = (typeof BUILT_IN_CALENDARS)[number];

export function isBuiltIn(calendar: string): calendar is BuiltInCalendar {
  return (BUILT_IN_CALENDARS as readonly string[]).includes(calendar);
}

export const ROLLS = ['skip', 'preceding', 'following', 'modified-preceding', 'modified-following'] as const;
export type Roll = (typeof ROLLS)[number];

export const WEEKDAYS = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'] as const;

/** People are warned this many days before a calendar ends. */
export const WARNING_DAYS = 60;

export type CalendarDefinition = z.output<typeof calendarFields>;
export type CalendarInput = z.input<typeof calendarFields>;

export interface CalendarView extends CalendarDefinition {
  name: string;
  source: string;
  updatedAt: string;
  updatedBy: string;
  /** Changes when the calendar's days change, or when those of a calendar that it includes do. */
  version: string;
  /** How many schedules name it. */
  schedules: number;
}

/** Picks out a calendar's definition, so that a `CalendarView` can be put back. */
export function calendarIn({
  include,
  weekend,
  closed,
  open,
  through,
}: CalendarDefinition): CalendarDefinition {
  return { include, weekend, closed, open, through };
}

export function endingInWords(
  { name: own, through }: { name: string; through: string },
  now: number,
): string {
  const hasEnded = toIso(now).slice(0, 10) > through;
  return `the calendar "${own}" ${hasEnded ? 'ended' : 'ends'} on ${through}, and its schedules' later occurrences ${hasEnded ? 'are' : 'will be'} missed; give it the next year's days`;
}
