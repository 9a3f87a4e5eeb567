import { z } from 'zod';
import { plainText } from '../../model/fields.ts';
import { hasPlaceholder } from '../placeholders.ts';

const SHELL = /(^|\/)((ba|da|z|k|a|c|tc|fi)?sh|su|runuser|flock)$/;
const NOT_IN_SHELL =
  'placeholders are never filled into shell text; pass the value through env, as in env: { DAY: "{{scheduledDate}}" }';

/** The part of a command that a shell interprets: a whole string command, or the argument after `sh -c`. */
function shellText(command: string | string[]): string {
  if (typeof command === 'string') return command;
  const shell = command.findIndex((argument) => SHELL.test(argument));
  const option = command.findIndex(
    (argument, index) => index > shell && /^(-[a-z]*c[a-z]*|--command)$/.test(argument),
  );
  return shell < 0 || option < 0
    ? ''
    : (command.find(
        (argument, index) =>
          index > option && !argument.startsWith('-') && !/^-[a-z]*o$/.test(command[index - 1]!),
      ) ?? '');
}

/** Whether the command is a shell with no script, which therefore runs its standard input as a script. */
function readsScript(command: string | string[]): boolean {
  const words = typeof command === 'string' ? command.trim().split(/\s+/) : command;
  return SHELL.test(words[0]!) && words.slice(1).every((word) => word.startsWith('-'));
}

export const commandSchema = z
  .strictObject({
    type: z.literal('command'),
    command: z
      .union([plainText.min(1), z.array(plainText).min(1)])
      .refine((command) => !hasPlaceholder(shellText(command)), NOT_IN_SHELL),
    shell: plainText.min(1).optional(),
    cwd: plainText.min(1).optional(),
    env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'is not a valid variable name'), plainText).optional(),
    stdin: z.string().optional(),
    user: z
      .string()
      .regex(/^\w[\w.@$-]*$/, 'is not a valid user name')
      .optional(),
  })
  .refine(({ command, shell }) => shell === undefined || typeof command === 'string', {
    path: ['shell'],
    error: 'applies only to a command given as text; a list runs with no shell',
  })
  .refine(({ command, stdin = '' }) => !(hasPlaceholder(stdin) && readsScript(command)), {
    path: ['stdin'],
    error: NOT_IN_SHELL,
  });

export type CommandAction = z.output<typeof commandSchema>;
