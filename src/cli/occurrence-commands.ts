import { type Command, Option } from 'commander';
import { lazy, positiveNumber, remote } from './define.ts';

function withSpan(command: Command): Command {
  return command
    .option('--since <when>', 'an instant (in UTC unless it has an offset), or a duration ago')
    .option('--until <when>', 'an instant or a duration ago, as for --since');
}

function withFailureFilters(command: Command): Command {
  return withSpan(command)
    .option('--tag <tag>', 'of schedules with this tag')
    .option('--outcome <outcomes>', 'one or more, separated by commas')
    .option('--class <classes>', 'transient, permanent or unknown')
    .option('--effect <effect>', 'none or possible');
}

function asList(command: Command): Command {
  return command
    .option('--limit <number>', 'at most this many', positiveNumber)
    .option('--all', 'all of them; in a table the default is 20')
    .addOption(new Option('--csv', 'print CSV, for spreadsheets').conflicts('json'));
}

export function addOccurrenceCommands(program: Command): void {
  const code = (): Promise<typeof import('./commands/occurrences.ts')> => import('./commands/occurrences.ts');
  remote(program, 'run <name>', 'run a schedule once, now', [
    'cronce run invoices --wait',
    'cronce run invoices --for 2027-01-05',
  ])
    .option('--wait', 'show the output, and exit by the outcome')
    .option('--for <occurrence>', 'stand in for an earlier occurrence: its id, its instant or its date')
    .option('--ignore-after', 'do not wait for the schedules that it runs after')
    .option('--note <text>', 'why, for the audit')
    .option('--from-step <name>', 'with --for: begin at this step')
    .option('--force', 'with --for: run although the original may have taken effect')
    .option('--seen <id>', 'the latest attempt that you know of; --force is refused if there is a later one')
    .option('--new-key', "with --for: do not reuse the original's Idempotency-Key")
    .option('--key <key>', 'commands with the same key start only one run')
    .action(lazy(code, 'run'));
  asList(
    withFailureFilters(
      remote(program, 'history [name]', 'list occurrences, newest first', [
        'cronce history invoices',
        'cronce history --unresolved',
        'cronce history --outcome failed,lost --since 24h --all --csv',
      ]),
    ),
  )
    .option('--trigger <trigger>', 'schedule or manual')
    .option('--unresolved', 'only what a person still has to deal with')
    .action(lazy(() => import('./commands/history.ts'), 'history'));
  remote(program, 'logs <name-or-id>', "print the output of an occurrence, or of a schedule's latest run", [
    'cronce logs backup --follow',
  ])
    .option('-f, --follow', 'keep printing while it runs')
    .action(lazy(code, 'logs'));
  remote(program, 'cancel <name-or-id>', "stop an occurrence, or all of a schedule's that are unfinished", [
    'cronce cancel backup',
  ]).action(lazy(code, 'cancel'));
  remote(program, 'note <id> <text...>', "set an occurrence's note", [
    "cronce note invoices@20270105T023000Z 'the ledger shows no charge'",
  ]).action(lazy(code, 'note'));
}

export function addRecoveryCommands(program: Command): void {
  const code = (): Promise<typeof import('./commands/catch-up.ts')> => import('./commands/catch-up.ts');
  withSpan(
    remote(program, 'catch-up [name]', 'run each unresolved occurrence that provably had no effect', [
      'cronce catch-up --dry-run',
      'cronce catch-up --tag billing --since 2027-01-05 --yes',
    ]),
  )
    .option('--tag <tag>', 'of schedules with this tag')
    .option('--paused', 'also the occurrences that a pause skipped')
    .option('--dry-run', 'show the plan, and run nothing')
    .option('--yes', 'do not ask')
    .option('--no-wait', 'print its id, and do not follow it')
    .action(lazy(code, 'catchUp'));
  remote(program, 'catch-ups [id]', 'list catch-ups, or show, follow or stop one', ['cronce catch-ups'])
    .option('--follow', 'show its progress until it ends; exit with 1 if a run failed or was dropped')
    .option('--stop', 'make no further run; those that have started finish')
    .action(lazy(code, 'catchUps'));
  withFailureFilters(
    remote(program, 'ack [ids-or-name...]', 'resolve occurrences without running them', [
      "cronce ack invoices@20270105T023000Z --note 'sent by hand'",
      'cronce ack --tag reports --until 7d --yes',
    ]),
  )
    .option('--all', 'of every schedule')
    .option('--note <text>', 'why')
    .option('--yes', 'do not ask')
    .action(lazy(() => import('./commands/ack.ts'), 'ack'));
  asList(
    withSpan(
      remote(program, 'audit [name]', 'list who did what, newest first', [
        'cronce audit invoices --type forced,edited',
        'cronce audit --since 2027-01-01 --csv',
      ]),
    ),
  )
    .option('--by <name>', 'only what this person or token did')
    .option('--type <types>', 'one or more, separated by commas')
    .action(lazy(() => import('./commands/audit.ts'), 'audit'));
}
