const KB = 1024;
const MB = 1024 * KB;

/** Input that exceeds one of these sizes is refused. Each is set well above real use. */
export const LIMITS = {
  name: 128,
  /** A description, a note or a cron expression. */
  shortText: 1000,
  tags: 20,
  url: 8 * KB,
  /** An action as JSON. */
  action: 256 * KB,
  nesting: 32,
  requestBody: MB,
  /** The body of a callback. */
  report: 256 * KB,
  /** A schedule file. */
  file: 32 * MB,
  /** The body of an apply. */
  apply: 128 * MB,
  /** In one file or apply. */
  schedules: 100_000,
  /** Uses of one YAML anchor. */
  aliases: 20_000,
  /** The occurrences that one catch-up looks at. */
  catchUp: 200_000,
  calendars: 1000,
  /** The most closed days that one calendar may list, and also the most open days. */
  calendarDays: 10_000,
  page: 1000,
  preview: 1000,
  /** For `cronce/testing`: enough for a year of a schedule that fires every minute. */
  listedOccurrences: 600_000,
};
