import { Command, Option } from 'commander';
import { VERSION } from '../process/version.ts';
import { DIALECT_NAMES } from './crontab/dialects.ts';
import { lazy, local, positiveNumber, remote, repeated, several } from './define.ts';
import { addOccurrenceCommands, addRecoveryCommands } from './occurrence-commands.ts';
import { addTimingCommands, withTiming } from './timing-commands.ts';
import { addServeCommand } from './serve/command.ts';

const EXIT_CODES = `
Exit codes:
  0  done
  1  it did not work out: a run failed, a name is unknown, the status has problems
  2  bad usage or bad input
  3  the server or Redis cannot be reached, or does not accept the token

Examples:
  cronce serve schedules.yaml
  cronce add backup --cron '30 2 * * *' --timezone Europe/London --command './backup.sh'
  cronce show backup`;

export function buildProgram(): Command {
  const program = new Command('cronce')
    .description('A cron-style scheduler that never retries: never twice, never silent.')
    .version(VERSION)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText('after', EXIT_CODES)
    .exitOverride();
  addServeCommand(program.commandsGroup('Server:'));
  addServerCommands(program);
  addScheduleCommands(program.commandsGroup('Schedules:'));
  addOccurrenceCommands(program.commandsGroup('Occurrences:'));
  addRecoveryCommands(program.commandsGroup('Recovery:'));
  addWaitingCommands(program.commandsGroup('Waiting:'));
  addTimingCommands(program.commandsGroup('Timing:'));
  addOfflineCommands(program.commandsGroup('With no server:'));
  return program.helpCommand(false);
}

function addServerCommands(program: Command): void {
  const code = (): Promise<typeof import('./commands/server.ts')> => import('./commands/server.ts');
  remote(program, 'status', 'show the instances, the store and any problem', ['cronce status']).action(
    lazy(code, 'status'),
  );

  remote(program, 'rewind', "resume firing after Redis's clock was ahead", [
    'cronce rewind --dry-run',
    'cronce rewind',
  ])
    .option('--dry-run', 'show what ran under future instants, and change nothing')
    .option('--yes', 'do not ask')
    .action(lazy(() => import('./commands/rewind.ts'), 'rewind'));

  const token = program.command('token').description('create, list and revoke tokens');
  remote(token, 'create <name>', 'create a token, and print it once', [
    'cronce token create ci --role admin',
    "cronce token create billing-ci --role editor --sources billing --secrets 'BILLING_*' --expires 90d",
  ])
    .addOption(
      new Option('--role <role>', 'what it may do')
        .choices(['viewer', 'operator', 'editor', 'admin'])
        .default('viewer'),
    )
    .option('--expires <when>', 'an instant, or a duration from now (default: never)')
    .option(
      '--sources <names>',
      'for an editor: the sources that it may change; a name may end in *',
      several,
    )
    .option('--pools <names>', 'the pools that it may use (default: default)', several)
    .option('--secrets <names>', 'the secrets that it may use (default: none)', several)
    .option('--handlers <names>', 'the handlers that it may call (default: none)', several)
    .option('--shared <sources>', 'other sources, whose limits, calendars and schedules it may name', several)
    .option('--commands', 'it may run commands, which gives it a shell')
    .action(lazy(code, 'createToken'));
  remote(token, 'ls', 'list tokens', ['cronce token ls']).alias('list').action(lazy(code, 'listTokens'));
  remote(token, 'rm <name>', 'revoke a token', ['cronce token rm ci'])
    .alias('revoke')
    .action(lazy(code, 'revokeToken'));

  const alert = program.command('alert').description('try the alert channels');
  remote(alert, 'test [schedule]', "send a test notice through each channel, or each of a schedule's", [
    'cronce alert test',
  ]).action(lazy(code, 'testAlerts'));
  remote(alert, 'secret', 'print the generated secret that signs notices to webhooks', [
    'cronce alert secret',
  ]).action(lazy(code, 'alertSecret'));
  remote(program, 'dashboard', 'print a link that signs you in to the dashboard', [
    'cronce dashboard',
  ]).action(lazy(code, 'dashboard'));
}

function addScheduleCommands(program: Command): void {
  withTiming(
    remote(program, 'add <name> [program...]', 'register a schedule', [
      "cronce add invoices --cron '30 2 * * *' --timezone Europe/London --url https://billing.example/close",
      'cronce add cleanup --every 15m -- find /var/tmp/app -mtime +7 -delete',
      `cronce add vacuum --cron @weekly --action '{"type":"sql","connection":"{{secret.DB}}","sql":"VACUUM"}'`,
    ]).option('--cron <expression>', 'when: a cron expression'),
  )
    .option('--url <url>', 'what: an HTTP request')
    .option('--method <method>', 'its method (default: POST)')
    .option('--header <name: value>', 'one of its headers; may be repeated', repeated)
    .option('--body <text>', 'its body')
    .option('--command <text>', 'what: a shell command; or give a program and its arguments after --')
    .option('--action <json>', 'what: an action of any kind')
    .option('--description <text>', 'what it is for')
    .option('--tag <tag>', 'may be repeated', repeated)
    .option('--timeout <duration>', 'how long the action may run')
    .option('--start-within <duration>', 'how late a start may be (default: 5m, or 1h if it may wait)')
    .option('--jitter <duration>', 'delay starts by a fixed amount that is less than this')
    .option('--overlap <skip|allow|wait>', 'what to do if the last occurrence still runs (default: skip)')
    .option(
      '--recovery <manual|next>',
      'whether a later success resolves a failure (next), or only a person does',
    )
    .option('--limit <name>', 'a limit that it needs a place in; may be repeated', repeated)
    .option('--after <name>', 'a schedule that must have succeeded first; may be repeated', repeated)
    .option('--pool <name>', 'only instances that serve this pool run it')
    .option('--source <name>', 'its owner, if it is new (default: api)')
    .option('--replace', 'replace a schedule of this name, if there is one')
    .action(lazy(() => import('./commands/add.ts'), 'add'));

  const code = (): Promise<typeof import('./commands/schedules.ts')> => import('./commands/schedules.ts');
  remote(program, 'ls [search]', 'list schedules', ['cronce ls', 'cronce ls invoice --health unhealthy'])
    .alias('list')
    .option('--tag <tag>', 'only those with this tag')
    .option('--source <name>', 'only those from this source')
    .option('--paused', 'only paused ones')
    .option('--finished', 'only those with no occurrence left')
    .option('--health <health>', 'only healthy, degraded or unhealthy ones')
    .option('--limit <number>', 'at most this many', positiveNumber)
    .action(lazy(code, 'list'));
  remote(program, 'show <name-or-id>', 'explain a schedule and its last failure, or one occurrence', [
    'cronce show invoices',
    'cronce show invoices@20270105T023000Z',
  ]).action(lazy(code, 'show'));
  remote(program, 'rm <names...>', 'delete schedules, and keep their history', ['cronce rm invoices']).action(
    lazy(code, 'remove'),
  );
  const pauses = (): Promise<typeof import('./commands/pauses.ts')> => import('./commands/pauses.ts');
  remote(program, 'pause [name]', 'skip occurrences until it is resumed', [
    "cronce pause invoices --until 2h --note 'ledger is down'",
    "cronce pause --tag billing --from '2027-12-24 18:00' --until 3d --timezone Europe/London",
  ])
    .option('--tag <tag>', 'every schedule that has this tag now')
    .option('--from <when>', 'an instant, or a duration from now (default: now)')
    .option('--until <when>', 'an instant, or a duration from its start')
    .option(
      '--timezone <zone>',
      "the zone of --from and --until (default: the schedule's, or UTC with --tag)",
    )
    .option('--note <text>', 'why')
    .action(lazy(pauses, 'pause'));
  remote(program, 'resume [name]', 'end the pauses that hold now', [
    'cronce resume invoices',
    'cronce resume --tag billing',
  ])
    .option('--tag <tag>', 'lift only what was put on by this tag')
    .option('--planned', 'also call off the pauses that have yet to begin')
    .option('--note <text>', 'why')
    .action(lazy(pauses, 'resume'));

  remote(program, 'apply <file>', 'make the schedules match a file', [
    'cronce apply schedules.yaml --dry-run',
    'cronce apply schedules.yaml --prune --source billing',
  ])
    .option('--dry-run', 'show the difference, and change nothing')
    .option('--prune', 'delete schedules that came from this source and are no longer in it')
    .option('--source <name>', "the owner of these schedules (default: the file's source, or its name)")
    .action(lazy(() => import('./commands/apply.ts'), 'apply'));
  remote(program, 'export', 'write the schedules as a file, to standard output', [
    'cronce export > schedules.yaml',
  ])
    .option('--source <name>', 'only those from this source')
    .option('--tag <tag>', 'only those with this tag')
    .action(lazy(() => import('./commands/export.ts'), 'exportSchedules'));
}

function addWaitingCommands(program: Command): void {
  const code = (): Promise<typeof import('./commands/waiting.ts')> => import('./commands/waiting.ts');
  remote(program, 'waiting', 'list what is due and waits for something, oldest first', ['cronce waiting'])
    .option('--limit <number>', 'at most this many', positiveNumber)
    .action(lazy(code, 'waiting'));
  const limit = program.command('limit').description('list, set and delete limits');
  remote(limit, 'ls', 'list limits', ['cronce limit ls']).alias('list').action(lazy(code, 'listLimits'));
  remote(limit, 'set <name>', 'define or change a limit', [
    'cronce limit set crm --concurrent 20 --rate 100/s',
  ])
    .option('--concurrent <number>', 'the most that may run at once', positiveNumber)
    .option('--rate <starts/span>', 'the most that may start in any span')
    .option('--source <name>', 'its owner, if it is new')
    .option('--replace', 'remove --concurrent or --rate if it is not given')
    .action(lazy(code, 'setLimit'));
  remote(limit, 'rm <name>', 'delete a limit that no schedule names', ['cronce limit rm crm']).action(
    lazy(code, 'removeLimit'),
  );
}

function addOfflineCommands(program: Command): void {
  const files = (): Promise<typeof import('./commands/files.ts')> => import('./commands/files.ts');
  local(program, 'check <file>', 'check a schedule file', ['cronce check schedules.yaml'])
    .option('--json', 'print the schedules as they were read')
    .action(lazy(files, 'check'));
  local(program, 'import <file>', 'turn a crontab into a schedule file, on standard output', [
    'crontab -l | cronce import - > schedules.yaml',
    'cronce import /etc/crontab --system --timezone Europe/Warsaw --pool web-1',
  ])
    .option('--system', 'it has a user column, as /etc/crontab and /etc/cron.d do')
    .addOption(new Option('--dialect <name>', 'the cron that it is written for').choices(DIALECT_NAMES))
    .option('--user <name>', 'whose crontab it is (default: you)')
    .option('--timezone <zone>', "the zone of the host that it is from (default: this host's)")
    .option('--pool <name>', 'the pool of that host')
    .action(lazy(() => import('./commands/import.ts'), 'importCrontab'));
  local(program, 'schema', "print a schedule file's JSON Schema, for editors", [
    'cronce schema > cronce.schema.json',
  ]).action(lazy(files, 'schema'));
}
