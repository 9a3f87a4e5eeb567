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
  /** As they stood at this line. */
  variables: Record<string, string>;
  /** The comment just above it. */
  description: string[];
  /** Other comments since the job before. */
  comments: string[];
}

const VARIABLE = /^(?:"([^"]+)"|'([^']+)'|([^\s=]+))\s*=\s*(.*)$/;
// Cronie allows a leading "-", which only keeps a job out of the system log.
const JOB = /^-?(@\S+|(?:\S+\s+){4}\S+)\s+(\S.*)$/;
const COLUMN_HEADINGS =
  /^(m|min\w*)\s+(h|hour)\s+(dom|day)\b|^[|.+*\s-]+($|\||(min|hour|day|month|user|command)\b)/i;
const DISABLED_JOB = /^(@\w+\s|[\d*][\d*/,-]*\s+[\d*][\d*/,-]*(\s+[\w*/,-]+){3}\s)/;

/** Reads a crontab's lines as cron does. */
export function parseCrontab(text: string): { jobs: Job[]; remarks: Remark[] } {
  const [jobs, remarks] = [[] as Job[], [] as Remark[]];
  let variables: Record<string, string> = {};
  let [description, comments] = [[] as string[], [] as string[]];
  const endParagraph = (): void => void comments.push(...description.splice(0));

  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const [line, content] = [index + 1, raw.trimStart()];
    const comment = /^#+(.*)$/s.exec(content)?.[1]?.trim();
    if (comment && !COLUMN_HEADINGS.test(comment) && !DISABLED_JOB.test(comment)) {
      description.push(comment);
      continue;
    }
    const [, cron, rest] = JOB.exec(content) ?? [];
    const variable = VARIABLE.exec(content.trimEnd());
    if (comment === undefined && !variable && cron) {
      jobs.push({ line, cron: cron.split(/\s+/).join(' '), rest: rest!, variables, description, comments });
      [description, comments] = [[], []];
      continue;
    }
    endParagraph();
    if (comment !== undefined) {
      if (DISABLED_JOB.test(comment)) comments.push(comment);
    } else if (variable) {
      const name = variable[1] ?? variable[2] ?? variable[3]!;
      if (/^[A-Za-z_]\w*$/.test(name))
        variables = { ...variables, [name]: variable[4]!.replace(/^(["'])(.*)\1$/, '$2') };
      else
        remarks.push({
          line,
          text: `"${name}" is not a name that a shell can use for a variable`,
          dropped: true,
        });
    } else if (content) {
      remarks.push({
        line,
        text: 'this is not a comment, a variable, or five time fields and a command',
        dropped: true,
      });
    }
  }
  return { jobs, remarks };
}

/** The first unescaped % ends the command. The rest is its input, in which each further one is a new line. */
export function splitInput(text: string): { command: string; stdin?: string } {
  const [, command, input] = /^((?:\\.?|[^\\%])*)(?:%(.*))?$/s.exec(text)!;
  const stdin = input?.replace(/\\.|%/gs, (sign) => (sign === '%' ? '\n' : sign === '\\%' ? '%' : sign));
  // Trailing spaces mean nothing to the shell, unless one is escaped.
  return {
    command: command!.replace(/\\([\\%])/g, '$1').replace(/(?<![\\\s])\s+$/, ''),
    stdin: stdin ? stdin.replace(/\n?$/, '\n') : undefined,
  };
}
