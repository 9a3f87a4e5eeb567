import { readFileSync } from 'node:fs';
import which from 'which';
import type { Job, Remark } from './parse.ts';

const USER_NAME = /^[a-z_][\w.-]*\$?$/i;
const BUILTINS = new Set([
  'cd',
  'exec',
  'export',
  'for',
  'if',
  'source',
  'umask',
  'ulimit',
  'while',
  'command',
  'set',
]);

/** Finds lines that show the crontab to be in the other format, where every job would be misread. */
export function wrongFormat(jobs: Job[], system: boolean): Remark[] {
  const users = new Set([
    'root',
    ...readFileSync('/etc/passwd', 'utf8')
      .split('\n')
      .map((entry) => entry.split(':')[0]!),
  ]);
  const programs = new Map<string, boolean>();
  const isProgram = (word: string): boolean => {
    if (!programs.has(word))
      programs.set(word, BUILTINS.has(word) || which.sync(word, { nothrow: true }) !== null);
    return programs.get(word)!;
  };

  return jobs.flatMap(({ line, rest }) => {
    const [first = '', second] = rest.trim().split(/\s+/);
    // Some words are both, as "mail" and "sync" are.
    if (
      system &&
      (!USER_NAME.test(first) || !second || second.startsWith('-') || (!users.has(first) && isProgram(first)))
    ) {
      return [
        {
          line,
          text: `"${first}" does not look like a user with a command after it; for a user's crontab, leave out --system`,
        },
      ];
    }
    if (
      !system &&
      second &&
      !second.startsWith('-') &&
      users.has(first) &&
      (first === 'root' || !isProgram(first))
    ) {
      return [
        {
          line,
          text: `"${first}" looks like a user, not a command; for a crontab with a user column, add --system, and otherwise say whose it is with --user`,
        },
      ];
    }
    return [];
  });
}
