import type { FailureClass } from '../../model/failure.ts';
import type { Ending } from '../../model/occurrence.ts';
import { codeOf, messageOf } from '../../model/refusal.ts';
import { ActionError, misconfigured } from '../action-error.ts';

/** The codes of sysexits.h, and the shell's own two. */
const MEANINGS: Record<number, [FailureClass, string]> = {
  64: ['permanent', 'wrong usage'],
  65: ['permanent', 'bad input data'],
  66: ['permanent', 'no input'],
  67: ['permanent', 'unknown user'],
  68: ['permanent', 'unknown host'],
  71: ['transient', 'system error'],
  72: ['permanent', 'a system file is missing'],
  75: ['transient', 'temporary failure'],
  77: ['permanent', 'no permission'],
  78: ['permanent', 'bad configuration'],
  126: ['permanent', 'not executable'],
  127: ['permanent', 'command not found'],
};

export function exitEnding(exitCode: number | null, signal: string | null): Ending {
  if (exitCode === 0) return { outcome: 'succeeded', result: { exitCode } };
  if (exitCode === null) {
    const reason = `the command was killed by ${signal}`;
    return {
      outcome: 'failed',
      failure: { class: 'unknown', code: 'signal', effect: 'possible', reason },
      result: { signal: signal! },
    };
  }
  const [failureClass = 'unknown', meaning] = MEANINGS[exitCode] ?? [];
  const reason = `the command exited with code ${exitCode}${meaning ? ` (${meaning})` : ''}`;
  return {
    outcome: 'failed',
    failure: { class: failureClass, code: 'exit_code', effect: 'possible', reason },
    result: { exitCode },
  };
}

export function spawnError(error: unknown): ActionError {
  const code = codeOf(error) ?? messageOf(error);
  if (!['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE'].includes(code))
    return misconfigured(`the command could not be started (${code})`);
  const reason = `the host had no memory, processes or files to spare for the command (${code})`;
  return new ActionError(reason, { class: 'transient', code: 'unavailable', effect: 'none' });
}
