// Guesses the real mistake in a refused line, where the parser or the schema would report only a symptom.

/** Matches an unquoted value that starts with a character that is special in YAML. */
const NEEDS_QUOTES = /^[\s-]*(\w[\w-]*): +([*@`%].*)$/;

export function missingQuotesIn(line: string): string | undefined {
  if (/^[\s-]*\w+: +[^\s"'{[&][^#]*: /.test(line))
    return 'YAML cannot read a value that holds ": "; put quotes around the whole value';
  const [, field, value] = NEEDS_QUOTES.exec(line) ?? /\b(cron): +([*@][^,}]*?)\s*[,}]/.exec(line) ?? [];
  if (!value || /^\*\w+$/.test(value)) return undefined;
  return `${field}: YAML cannot read a value that starts with "${value[0]}"; add quotes, as in ${field}: "${value}"`;
}

/** Explains stray text that was pasted in with the schedules, such as a Markdown fence. */
export function strayTextIn(line: string): string | undefined {
  if (line.startsWith('```'))
    return 'this is the fence of a Markdown block; keep only the lines between the fences';
  if (/^\s*\/[/*]/.test(line)) return 'a comment starts with "#" here, in JSON too';
  if (/^[ \t-]*(\w+:)?\u00a0/.test(line))
    return 'this line has a no-break space, as text from a web page often does; type a plain space there';
  return undefined;
}
