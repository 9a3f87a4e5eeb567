import { isDate } from 'node:util/types';
import { z } from 'zod';
import { DAY, formatDuration, parseDuration } from './duration.ts';
import { LIMITS } from './limits.ts';
import { Refusal } from './refusal.ts';

/** Reports a parser's refusal as a problem with the field at `path`. */
export function attempt<Value>(
  context: z.RefinementCtx,
  path: string[],
  parse: () => Value,
): Value | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    context.addIssue({ code: 'custom', path, message: error.message });
    return undefined;
  }
}

/** Text that `parse` accepts. It is kept as written. */
export function parsedText(parse: (text: string) => unknown, longest = LIMITS.shortText): z.ZodString {
  return z
    .string()
    .trim()
    .max(longest, { abort: true })
    .superRefine((text, context) => void attempt(context, [], () => parse(text)));
}

export function duration(least: number, most: number): z.ZodString {
  return parsedText((text) => {
    const length = parseDuration(text);
    if (length >= least && length <= most) return;
    throw new Refusal(
      'invalid',
      `must be between ${formatDuration(least)} and ${formatDuration(most)}, not ${text}`,
    );
  });
}

/** One of some words, in any letter case. */
export function word<const Words extends readonly [string, ...string[]]>(
  words: Words,
): z.ZodType<Words[number], Words[number]> {
  const known = (value: unknown): unknown =>
    words.find(
      (candidate) => typeof value === 'string' && candidate.toLowerCase() === value.trim().toLowerCase(),
    ) ?? value;
  return z.preprocess(known, z.enum(words)) as z.ZodType<Words[number], Words[number]>;
}

// A name may not be only dots, because "." and ".." vanish from a URL's path.
export const name = z
  .string()
  .max(LIMITS.name, { abort: true })
  .regex(/^(?!\.*$)[\w.-]+$/, 'may hold only letters (a-z), digits, ".", "_" and "-"');

/** One name, or a list. */
export const namesField = z.union([
  name,
  z
    .array(name)
    .max(20)
    .refine((all) => new Set(all).size === all.length, 'has a name twice'),
]);

export const tag = z
  .string()
  .max(64, { abort: true })
  .refine((text) => /^[^\s,\p{C}]+$/u.test(text), 'must be one word, with no space or comma');

export const shortText = z.string().max(LIMITS.shortText);

/** Text that can be handed to the operating system or a database. */
export const plainText = z.string().refine((text) => !text.includes('\0'), 'must not hold a NUL character');

/** At most 21 days, because Node's timers overflow after about 24. */
export const timeoutField = duration(1, 21 * DAY);

export function uniqueNames(items: { name: string }[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    if (seen.has(item.name))
      context.addIssue({ code: 'custom', path: [index, 'name'], message: `"${item.name}" is used twice` });
    seen.add(item.name);
  }
}

/** In the library, a field that takes an instant as text also takes a `Date`. */
export function orDate(text: z.ZodString): z.ZodType<string, string | Date> {
  const fromDate = (value: unknown): unknown => (isDate(value) ? (value.toJSON() ?? String(value)) : value);
  return z.preprocess(fromDate, text) as z.ZodType<string, string | Date>;
}
