#!/usr/bin/env node
import { CommanderError } from 'commander';
import { codeOf, Refusal, type RefusalKind } from '../model/refusal.ts';
import { buildProgram } from './program.ts';
import { printableLines } from './terminal.ts';

const EXIT_CODES: Record<RefusalKind, number> = {
  not_found: 1,
  conflict: 1,
  precondition: 1,
  invalid: 2,
  too_large: 2,
  unavailable: 3,
  unauthorized: 3,
  forbidden: 3,
};

// A reader such as `head` may leave early. That is no reason for a stack trace, nor for a server to stop.
process.stdout.on('error', () => {});

// Deployments often leave a variable empty to mean "not set". An empty Redis URL is refused instead, since
// replicas that each fell back to a private Redis would each fire every schedule.
for (const [name, value] of Object.entries(process.env)) {
  if (value === '' && /^CRONCE_(?!REDIS_URL$|SECRET_)/.test(name)) delete process.env[name];
}

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.invalid;
  } else {
    // A system error, such as a folder that cannot be written, says enough without its stack.
    if (!(error instanceof Refusal) && !/^E[A-Z]+$/.test(codeOf(error) ?? '')) throw error;
    console.error(printableLines((error as Error).message).replace(/^/gm, 'cronce: '));
    process.exitCode = error instanceof Refusal ? EXIT_CODES[error.kind] : 1;
  }
}
