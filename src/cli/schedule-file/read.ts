import { basename, dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { CalendarDefinition } from '../../model/calendar.ts';
import { examine, type Path, type Problem, toFieldError } from '../../model/check.ts';
import { isFields } from '../../model/is-fields.ts';
import type { Limit } from '../../model/limit.ts';
import { describeFieldError, Refusal } from '../../model/refusal.ts';
import { type Schedule, scheduleListSchema } from '../../scheduler/definition.ts';
import { readText } from '../read-text.ts';
import { outlineSchema } from './schema.ts';
import { YamlFile } from './yaml.ts';

const MOST_REPORTED = 20;
const BOOLEANS: Record<string, boolean> = {
  yes: true,
  on: true,
  true: true,
  no: false,
  off: false,
  false: false,
};
/** These may also be written as words on one line. */
const LISTS = new Set<PropertyKey>(['tags', 'closed', 'open', 'weekend']);
const schedulesSchema = z.object({ schedules: scheduleListSchema });

type Fields = Record<PropertyKey, unknown>;

export interface ScheduleFile {
  source: string;
  /** False if the source is only the file's name, which other files may share. */
  isSourceStated: boolean;
  limits?: Record<string, Limit>;
  /** `readScheduleFile` replaces each calendar's `file` with the days in that file. */
  calendars?: Record<string, CalendarDefinition & { file?: string }>;
  schedules: Schedule[];
}

/** Reads a file whole, or refuses it whole with the line, the field and the cause of each mistake. */
export async function readScheduleFile(path: string): Promise<ScheduleFile> {
  const parsed = parseScheduleFile(path, await readText(path));
  for (const [name, { file, ...calendar }] of Object.entries(parsed.calendars ?? {}))
    if (file !== undefined)
      parsed.calendars![name] = await (
        await import('./ical.ts')
      ).withFile(calendar, resolve(dirname(path), file));
  return parsed;
}

export function parseScheduleFile(path: string, text: string): ScheduleFile {
  const file = new YamlFile(path, text);
  if (!isFields(file.value))
    throw new Refusal('invalid', `${path}:1: the file must have a list named "schedules" at its top level`);
  // Fields named x-… are ignored, so that they can hold YAML anchors.
  const top = Object.fromEntries(Object.entries(file.value).filter(([key]) => !key.startsWith('x-')));
  const outline = checkAsTyped(file, outlineSchema, top);
  const merged = outline.schedules.map((schedule) =>
    isFields(schedule) ? withDefaults(schedule, (top.defaults ?? {}) as Fields) : schedule,
  );
  const { schedules } = checkAsTyped(file, schedulesSchema, { schedules: merged });
  return {
    source: outline.source ?? basename(path),
    isSourceStated: outline.source !== undefined,
    limits: outline.limits,
    calendars: outline.calendars,
    schedules,
  };
}

/** Nested fields are merged, or a schedule that sets part of `alerts` would silently lose the file's channels. */
function withDefaults(schedule: Fields, defaults: Fields): Fields {
  // The default `roll` does not apply to a schedule that has `businessDay`.
  const merged: Fields = { ...defaults, ...('businessDay' in schedule && { roll: undefined }), ...schedule };
  for (const [key, usual] of Object.entries(defaults)) {
    const own = schedule[key];
    if (isFields(usual) && isFields(own)) merged[key] = { ...usual, ...own };
  }
  return merged;
}

/** YAML guesses each value's type. If the schema expects another type, the value is reread from its source text. */
function checkAsTyped<Schema extends z.ZodType>(
  file: YamlFile,
  schema: Schema,
  value: Fields,
): z.output<Schema> {
  for (;;) {
    const { data, problems } = examine(schema, value);
    if (problems.length === 0) return data!;
    if (problems.filter((problem) => reread(file, value, problem)).length === 0)
      throw refuse(file, value, problems);
  }
}

function reread(file: YamlFile, root: Fields, { path, expected }: Problem): boolean {
  const [parent, key, typed] = [valueAt(root, path.slice(0, -1)), path.at(-1)!, file.typedAt(path)];
  if (!expected || typed === undefined || typeof parent !== 'object' || parent === null) return false;
  const fields = parent as Fields;
  const before = fields[key];
  if (expected === 'string' && (before !== null || typed === '' || (typed === '~' && isLiteral(path))))
    fields[key] = typed;
  else if (expected === 'boolean' && typed.toLowerCase() in BOOLEANS)
    fields[key] = BOOLEANS[typed.toLowerCase()];
  else if (expected === 'array' && LISTS.has(key) && before !== null)
    fields[key] = typed.split(/[\s,]+/).filter(Boolean);
  else if (before === null && !Array.isArray(parent) && expected !== 'boolean') delete fields[key];
  return fields[key] !== before;
}

/** In a command, "~" is the home folder and not YAML's null. */
function isLiteral(path: Path): boolean {
  return path.some((key) => key === 'cwd' || key === 'env' || key === 'command');
}

function refuse(file: YamlFile, root: Fields, problems: Problem[]): Refusal {
  const lines = problems.slice(0, MOST_REPORTED).map((problem) => {
    const unquoted = problem.expected === 'string' && isFields(valueAt(root, problem.path));
    const advice = unquoted ? '; add quotes if it starts with "{" or holds ": "' : '';
    return file.describe(problem.path, describeFieldError(toFieldError(problem)) + advice);
  });
  if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
  return new Refusal('invalid', lines.join('\n'));
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, key) => (value as Fields | undefined)?.[key], root);
}
