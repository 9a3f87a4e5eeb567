import { type DialectName, dialectOf, those } from './dialects.ts';

/** Something to tell the person about one line. */
export interface Remark {
  line: number;
  text: string;
  /** The line was not imported. */
  dropped?: boolean;
}

export interface Job {
  line: number;
  cron: string;
  /** Everything after the timing: the user, in a system crontab, and the command. */
  rest: string;
  /** The crontab's variables as they stood at this line. */
  variables: Record<string, string>;
  /** The comment just above it. */
  description: string[];
  /** Other comments since the job before. */
  comments: string[];
}

const LINE_END = /\r\n?|\n/;
const VARIABLE = /^(?:"([^"]+)"|'([^']+)'|([^\s=]+))\s*=\s*(.*)$/;
// Cronie allows a leading "-", which only keeps a job out of the system log.
const JOB = /^-?(@\S+|(?:\S+\s+){4}\S+)\s+(\S.*)$/;
const COLUMN_HEADINGS =
  /^(m|min\w*)\s+(h|hour)\s+(dom|day)\b|^[|.+*\s-]+($|\||(min|hour|day|month|user|command)\b)/i;
const DISABLED_JOB = /^(@\w+\s|[\d*][\d*/,-]*\s+[\d*][\d*/,-]*(\s+[\w*/,-]+){3}\s)/;

/** supercronic also takes a year, or seconds and a year. No command looks like such a field. */
const LONG_JOB = /^((?:\S+\s+){5}(?:[\w*?/,#-]+\s+)?(?:[*?]|\*\/\d+|\d{4}[\d,/-]*))\s+(\S.*)$/;
const WEEKDAY_AND_YEAR = /^([\d*?/,#L-]|sun|mon|tue|wed|thu|fri|sat)+\s/i;
const ANACRON_JOB = /^(\d+|@[a-z]+)\s+\d+\s+(?!LW?\s|L-\d|H\b)[a-z][\w.-]*\s+\S/i;

/** The number of the first line that shows a file to be an anacrontab, or 0. */
export function firstAnacronLine(text: string): number {
  return text.split(LINE_END).findIndex((line) => ANACRON_JOB.test(line.trim())) + 1;
}

/** Reads a crontab's lines as cron does. */
export function parseCrontab(text: string, named?: DialectName): { jobs: Job[]; remarks: Remark[] } {
  const [jobs, remarks] = [[] as Job[], [] as Remark[]];
  let variables: Record<string, string> = {};
  let [description, comments] = [[] as string[], [] as string[]];

  for (const { line, content, isContinued } of linesOf(text)) {
    const say = (remark: string, dropped?: boolean): void =>
      void remarks.push({ line, text: remark, dropped });
    const comment = /^#+(.*)$/s.exec(content)?.[1]?.trim();
    if (comment && !COLUMN_HEADINGS.test(comment) && !DISABLED_JOB.test(comment)) {
      description.push(comment);
      continue;
    }
    const variable = VARIABLE.exec(content.trimEnd());
    const found =
      comment === undefined &&
      content &&
      (whyUnreadable(content, isContinued, named) ?? (variable || jobIn(content, named, say)));
    if (found && typeof found === 'object' && 'cron' in found) {
      jobs.push({ line, ...found, variables, description, comments });
      [description, comments] = [[], []];
      continue;
    }
    comments.push(...description.splice(0));
    if (comment !== undefined && DISABLED_JOB.test(comment)) comments.push(comment);
    if (!found) continue;
    if (typeof found === 'string') say(found, true);
    else variables = { ...variables, ...variableIn(found, named, say) };
  }
  // supercronic reads every variable before it runs any job.
  return { jobs: named === 'supercronic' ? jobs.map((job) => ({ ...job, variables })) : jobs, remarks };
}

/** Joins a line that ends in a backslash to the next line, so that half a command is never imported. */
function* linesOf(text: string): Generator<{ line: number; content: string; isContinued: boolean }> {
  const all = text.split(LINE_END);
  for (let index = 0; index < all.length; index++) {
    const line = index + 1;
    let content = all[index]!.trimStart();
    const continues = (): boolean => !content.startsWith('#') && /(?<!\\)(\\\\)*\\$/.test(all[index]!);
    const isContinued = continues();
    // Do not join a next line that is a whole job, because most crons would run it as one.
    while (continues() && index + 1 < all.length && !DISABLED_JOB.test(all[index + 1]!.trimStart()))
      content = content.slice(0, -1) + all[++index]!;
    yield { line, content, isContinued };
  }
}

function whyUnreadable(
  content: string,
  isContinued: boolean,
  named: DialectName | undefined,
): string | undefined {
  if (content.includes('\uFFFD')) return 'this line has a byte that is not UTF-8; save the file as UTF-8';
  if (!isContinued || named === 'busybox') return undefined;
  return 'this line ends in "\\", and only BusyBox joins it to the next; write it as one line, or give --dialect busybox';
}

/** Returns the job, or a string that says why the line is not a job. */
function jobIn(
  content: string,
  named: DialectName | undefined,
  say: (text: string) => void,
): Pick<Job, 'cron' | 'rest'> | string {
  const plain = JOB.exec(content);
  if (!plain) return 'this is not a comment, a variable, or five time fields and a command';
  const long = !plain[1]!.startsWith('@') && WEEKDAY_AND_YEAR.test(plain[2]!) && LONG_JOB.exec(content);
  if (long && named !== 'supercronic')
    return 'only supercronic reads six or seven time fields, and other crons would run the last of them as the command; give --dialect supercronic';
  const [, cron, whole] = long || plain;
  const rest = named === 'busybox' ? whole!.replace(/(?<=.)#.*/s, '') : whole!;
  if (rest !== whole) say('as under BusyBox, the command ends at its first "#"');
  return { cron: cron!.split(/\s+/).join(' '), rest };
}

function variableIn(
  found: RegExpExecArray,
  named: DialectName | undefined,
  say: (text: string, dropped?: boolean) => void,
): Record<string, string> {
  const [name, dialect] = [found[1] ?? found[2] ?? found[3]!, dialectOf(named)];
  if (!/^[A-Za-z_]\w*$/.test(name)) {
    say(`"${name}" is not a name that a shell can use for a variable`, true);
    return {};
  }
  const trait = name === 'CRON_TZ' ? 'hasCronTz' : name === 'RANDOM_DELAY' && 'hasRandomDelay';
  if (trait && !named)
    say(
      `${name} is applied, as under ${those((each) => each[trait])}; the others ignore it, so give --dialect`,
    );
  const isIgnored = trait ? !dialect[trait] : dialect.variables?.includes(name) === false;
  if (isIgnored) say(`${name} is left out, since ${dialect.title} ignores it`);
  return isIgnored ? {} : { [name]: found[4]!.replace(/^(["'])(.*)\1$/, '$2') };
}

/** The first unescaped % ends the command. The rest is the command's input, in which each further % is a line end. */
export function splitInput(text: string, joinsBackslashes?: boolean): { command: string; stdin?: string } {
  const [, command, input] = /^((?:\\.?|[^\\%])*)(?:%(.*))?$/s.exec(text)!;
  const stdin = input?.replace(/\\.|%/gs, (sign) => (sign === '%' ? '\n' : sign === '\\%' ? '%' : sign));
  // Trailing spaces mean nothing to the shell, unless one is escaped.
  return {
    command: command!
      .replace(/\\([\\%])/g, (pair, sign: string) => (sign === '%' || joinsBackslashes ? sign : pair))
      .replace(/(?<![\\\s])\s+$/, ''),
    stdin: stdin ? stdin.replace(/\n?$/, '\n') : undefined,
  };
}
