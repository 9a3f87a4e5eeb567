#!/usr/bin/env node
import { Command } from 'commander';
import { codeOf, Refusal } from '../model/refusal.ts';
import { VERSION } from '../process/version.ts';
import { addServeCommand } from './serve/command.ts';
import { printableLines } from './terminal.ts';

const program = new Command('cronce')
  .description('A cron-style scheduler that never retries: never twice, never silent.')
  .version(VERSION);
addServeCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  // A system error, such as a folder that cannot be written, says enough without its stack.
  if (!(error instanceof Refusal) && !/^E[A-Z]+$/.test(codeOf(error) ?? '')) throw error;
  console.error(`cronce: ${printableLines((error as Error).message)}`);
  process.exitCode = 1;
}
