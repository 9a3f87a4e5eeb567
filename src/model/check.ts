import { closest, distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { LIMITS } from './limits.ts';
import { type FieldError, Refusal, refuseFields } from './refusal.ts';

export type Path = PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
  /** The type that was wanted, when the value had another. */
  expected?: string;
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of fields',
  record: 'a set of fields',
};
const RETRY_FIELD = /^(max[_-]?)?(retry|retries|attempts|backoff)$/i;

/** The parsed value, or a refusal that names every bad field. */
export function check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, problems } = examine(schema, value);
  if (problems[0]?.expected === 'object' && problems[0].path.length === 0)
    throw new Refusal('invalid', 'the argument must be an object with named fields');
  if (problems.length > 0) throw refuseFields(problems.map(toFieldError));
  return data!;
}

/** `path` says where the value is in a larger input. */
export function examine<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  path: Path = [],
): { data?: z.output<Schema>; problems: Problem[] } {
  const unsound = findUnsound(value, 0, { left: 2 * LIMITS.apply });
  if (unsound) return { problems: [{ ...unsound, path: [...path, ...unsound.path] }] };
  const result = schema.safeParse(value, { error: explain });
  return result.success
    ? { data: result.data, problems: [] }
    : { problems: problemsIn(result.error.issues, path) };
}

export function toFieldError({ path, message }: Problem): FieldError {
  const field = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return { field: field.replace(/^\./, ''), message };
}

/** `did you mean "x"?`, or a list of all the known names if none is close. */
export function suggest(given: string, known: string[]): string {
  const word = given.slice(0, 64).toLowerCase();
  const lowered = known.map((name) => name.toLowerCase());
  const nearest = closest(word, lowered);
  const near = nearest !== undefined && distance(word, nearest) <= Math.max(2, word.length / 2);
  return near
    ? `did you mean "${known[lowered.indexOf(nearest)]}"?`
    : `expected one of ${known.join(', ') || 'none'}`;
}

/** Finds input that is too deep for a recursive parser, would not survive JSON, or is inflated by YAML aliases. */
function findUnsound(value: unknown, depth: number, room: { left: number }): Problem | undefined {
  room.left -= 16 + (typeof value === 'string' ? value.length : 0);
  if (room.left < 0) return { path: [], message: 'makes the input too large once any aliases are expanded' };
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
    return { path: [], message: 'is too large a number to keep exactly; put it in quotes' };
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth === LIMITS.nesting)
    return { path: [], message: `is nested more than ${LIMITS.nesting} levels deep` };
  for (const key of Object.keys(value)) {
    const found = findUnsound((value as Record<string, unknown>)[key], depth + 1, room);
    if (found) return { ...found, path: [Array.isArray(value) ? Number(key) : key, ...found.path] };
  }
  return undefined;
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined
        ? 'is required'
        : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_big':
      return `must ${measure(issue.origin, `at most ${issue.maximum}`)}`;
    case 'too_small':
      return issue.minimum === 1 && issue.origin !== 'number'
        ? 'must not be empty'
        : `must ${measure(issue.origin, `at least ${issue.minimum}`)}`;
    case 'unrecognized_keys':
      // The known names travel in the message, since a finished issue no longer points to its schema.
      return Object.keys((issue.inst as z.ZodObject).shape).join(' ');
    default:
      return undefined;
  }
}

function measure(origin: string, amount: string): string {
  if (origin === 'string') return `have ${amount} characters`;
  return origin === 'array' ? `have ${amount} items` : `be ${amount}`;
}

function problemsIn(issues: z.core.$ZodIssue[], parent: Path): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...parent, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      return issue.keys
        .slice(0, 100)
        .map((key) => ({ path: [...path, key], message: unknownField(key, issue.message) }));
    }
    if (issue.code === 'invalid_key') return problemsIn(issue.issues, path);
    if (issue.code === 'invalid_union' && issue.errors.length > 0) {
      // Report the errors of the union's branch that matches the value's type, since the user meant that branch.
      const meant = issue.errors.find(
        (found) => !found.some(({ code, path: at }) => code === 'invalid_type' && at.length === 0),
      );
      return problemsIn(meant ?? issue.errors[0]!, path);
    }
    return [
      { path, message: issue.message, expected: issue.code === 'invalid_type' ? issue.expected : undefined },
    ];
  });
}

function unknownField(key: string, known: string): string {
  if (RETRY_FIELD.test(key))
    return 'cronce has no retries: a failure is recorded, and the next occurrence is the recovery';
  return `unknown field; ${suggest(key, known.split(' ').filter(Boolean))}`;
}
