import { type Command, InvalidArgumentError, Option } from 'commander';
import { defaultDataDir } from '../data-dir.ts';

export interface ServeOptions {
  host: string;
  port: number;
  dataDir: string;
  logLevel: string;
  allowCommands?: boolean;
  redis?: string;
}

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function list(text: string): string[] {
  return text === 'none' ? [] : text.split(',').map((item) => item.trim());
}

/** Its variable is CRONCE_ and the flag's name, unless another is given. */
function flag(flags: string, description: string, variable?: string): Option {
  const option = new Option(flags, description);
  return option.env(variable ?? `CRONCE_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve')
    .summary('run the scheduler and its API')
    .argument('[file]', 'a YAML or JSON file of schedules to apply first');
  const options = [
    flag('--host <address>', 'the address to listen on').default('127.0.0.1'),
    // Kubernetes sets CRONCE_PORT itself, for a service of that name.
    flag('--port <number>', 'the port to listen on', 'CRONCE_HTTP_PORT').argParser(wholeNumber).default(7410),
    flag('--redis <url>', 'an outside Redis, in place of the private one', 'CRONCE_REDIS_URL'),
    flag('--prefix <name>', 'the prefix of its keys in Redis (default: cronce)'),
    flag('--data-dir <folder>', 'holds the private Redis and the generated token').default(
      defaultDataDir(),
      '~/.local/share/cronce',
    ),
    flag('--drain <duration>', 'how long running actions may finish at shutdown (default: 30s)'),
    flag('--pools <names>', 'the pools that this instance serves (default: default)').argParser(list),
    flag('--concurrency <number>', 'the most actions running at once (default: 10000)').argParser(
      wholeNumber,
    ),
    flag('--secrets-dir <folder>', 'a folder with one file for each secret'),
    flag('--allow-commands', 'accept commands over the API when listening beyond loopback'),
    flag(
      '--deny-addresses <ranges>',
      'what HTTP actions may not reach, or "none" (default: link-local)',
    ).argParser(list),
    flag('--max-records <number>', 'the cap on history in the whole store (default: 1000000)').argParser(
      wholeNumber,
    ),
    flag('--lease <duration>', 'how long an instance may be silent before it counts as dead (default: 15s)'),
    flag('--replicas <number>', 'how many replicas Redis has (default: the most seen)').argParser(
      wholeNumber,
    ),
    flag('--log-level <level>', 'the least level to log')
      .choices(['debug', 'info', 'warn', 'error'])
      .default('info'),
  ];
  for (const option of options) command.addOption(option);

  command.action(async (file: string | undefined, given: ServeOptions) => {
    // Commander takes any value of a switch's variable for true, "false" included.
    const fromVariable = command.getOptionValueSource('allowCommands') === 'env';
    const allowCommands = fromVariable
      ? /^(1|true|yes|on)$/i.test(process.env.CRONCE_ALLOW_COMMANDS!)
      : given.allowCommands;
    await (await import('./serve.ts')).serve(file, { ...given, allowCommands });
  });
}
