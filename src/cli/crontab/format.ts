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

/** Checks that lines have a user column only in a system crontab. Clear mismatches are `dropped`; doubts are not. */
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

  return jobs.flatMap(({ line, rest }): Remark[] => {
    const [first = '', second] = rest
      .trim()
      .split(/\s+/)
      .filter((word) => !(system && /^-[nqs]+$/.test(word)));
    // Some words, such as "mail" and "sync", name both a user and a program.
    if (
      system &&
      (!USER_NAME.test(first) || !second || second.startsWith('-') || (!users.has(first) && isProgram(first)))
    ) {
      return [
        {
          line,
          text: `"${first}" does not look like a user with a command after it; for a user's crontab, leave out --system`,
          dropped: true,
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
          dropped: true,
        },
      ];
    }
    if (users.has(first) || !USER_NAME.test(first) || isProgram(first)) return [];
    if (system) return [{ line, text: `"${first}" is taken as the user, but this host has no such user` }];
    const mayBeUser = second && (second.startsWith('/') || isProgram(second));
    return mayBeUser
      ? [
          {
            line,
            text: `"${first}" is taken as the command, but this host has no such program; if it is a user, add --system`,
          },
        ]
      : [];
  });
}
