import { Refusal } from '../../model/refusal.ts';

/** Reads lines of "Name: value", as people type headers. */
export function parseHeaderLines(lines: string[]): Record<string, string> {
  const seen = new Set<string>();
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^\s*([^:]+?)\s*:(.*)$/s.exec(line) ?? [];
      if (name === undefined) throw new Refusal('invalid', 'each header must look like "Name: value"');
      if (seen.has(name.toLowerCase()))
        throw new Refusal(
          'invalid',
          `the header ${name} is given twice; put its values on one line, with commas`,
        );
      seen.add(name.toLowerCase());
      return [name, value!.trim()];
    }),
  );
}
