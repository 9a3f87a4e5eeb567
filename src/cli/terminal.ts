import { createInterface } from 'node:readline/promises';
import { Refusal } from '../model/refusal.ts';

/** Users' text with its control characters made visible, so that it cannot move the cursor or forge a line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (sign) =>
    sign === '\n' ? '\\n' : `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Like `printable`, but keeps line ends and tabs. */
export function printableLines(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, printable);
}

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** How to call cronce in the shell that started this process. */
export function programName(): string {
  return process.env.npm_command ? 'npx cronce' : 'cronce';
}

/** Returns only if the person at the terminal says yes. */
export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw new Refusal('invalid', 'nothing was changed; add --yes to go ahead without a terminal');
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await lines.question(`${question} [y/N] `).catch(() => '');
  lines.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Refusal('conflict', 'nothing was changed');
}
