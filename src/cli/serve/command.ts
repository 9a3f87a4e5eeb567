import { type Command, InvalidArgumentError } from 'commander';
import { DIALECT_NAMES } from '../crontab/dialects.ts';
import { defaultDataDir } from '../data-dir.ts';
import { flag, local, wholeNumber } from '../define.ts';
import type { ServeOptions } from './serve.ts';

function list(text: string): string[] {
  return text === 'none' ? [] : text.split(',').map((item) => item.trim());
}

/** `ops=operator,sre=admin`, or JSON. */
function groupRoles(text: string): unknown {
  try {
    if (text.trimStart().startsWith('{')) return JSON.parse(text);
    return Object.fromEntries(list(text).map((pair) => /^(.+?)\s*=\s*(\w+)$/.exec(pair)!.slice(1)));
  } catch {
    throw new InvalidArgumentError('It must look like ops=operator,sre=admin, or be a JSON object.');
  }
}

export function addServeCommand(program: Command): void {
  const command = local(
    program,
    'serve [file]',
    'run the scheduler, its API and its dashboard; a schedule file or a crontab is applied first',
    [
      'cronce serve schedules.yaml',
      'cronce serve /app/crontab --dialect supercronic --log-output',
      'CRONCE_TOKEN=… cronce serve --host 0.0.0.0 --redis redis://redis.internal:6379',
    ],
  );
  const options = [
    flag('--host <address>', 'the address to listen on').default('127.0.0.1'),
    // Not CRONCE_PORT, because Kubernetes sets that variable itself for a service named cronce.
    flag('--port <number>', 'the port to listen on', 'CRONCE_HTTP_PORT').argParser(wholeNumber).default(7410),
    flag('--redis <url>', 'an outside Redis, in place of the private one', 'CRONCE_REDIS_URL'),
    flag('--prefix <name>', 'the prefix of its keys in Redis (default: cronce)'),
    flag('--data-dir <folder>', 'holds the private Redis and the generated token').default(
      defaultDataDir(),
      '~/.local/share/cronce',
    ),
    flag('--drain <duration>', 'how long running actions may finish at shutdown (default: 30s)'),
    flag('--pools <names>', 'the pools that this instance serves (default: default)').argParser(list),
    flag(
      '--concurrency <number>',
      'the most actions running at once (default: 10000, or what ulimit -n allows)',
    ).argParser(wholeNumber),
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
    flag('--alert-webhook <url>', 'a URL that is sent every notice, as signed JSON'),
    flag('--alert-slack <url>', "an incoming webhook that takes Slack's format"),
    flag('--alert-teams <url>', 'the webhook of a workflow in Microsoft Teams'),
    flag('--alert-discord <url>', 'a webhook of Discord'),
    flag('--alert-pagerduty <key>', "the integration key of a service, for PagerDuty's Events API v2"),
    flag(
      '--alert-repeat <duration>',
      'how often to remind of what is unresolved, or false (default: 1d)',
    ).argParser((text) => text !== 'false' && text),
    flag('--alert-mail <addresses>', 'who is mailed every notice').argParser(list),
    flag('--alert-from <address>', "the sender of mail (default: cronce@ this host's name)"),
    flag('--alert-secret <secret>', 'signs notices to webhooks (default: a generated one)'),
    flag('--smtp-url <url>', 'smtp://user:password@host:587, or smtps://'),
    flag('--public-url <url>', 'where people and receivers reach cronce, for links and callbacks'),
    flag('--heartbeat-url <url>', 'a URL to request regularly while occurrences can be claimed'),
    flag('--heartbeat-interval <duration>', 'how often to request --heartbeat-url (default: 1m)'),
    flag('--oidc-issuer <url>', 'an OpenID Connect provider, through which people sign in'),
    flag('--oidc-client-id <id>', "cronce's id at that provider"),
    flag('--oidc-client-secret <secret>', 'its secret, unless it is a public client'),
    flag('--oidc-roles <pairs>', 'the role of each group, as ops=operator,sre=admin or as JSON').argParser(
      groupRoles,
    ),
    flag('--oidc-groups-claim <name>', "the claim that lists a person's groups (default: groups)"),
    flag(
      '--oidc-scope <words>',
      'what to ask for (default: openid email profile, and groups if it is offered)',
    ),
    flag('--source <name>', "the owner of the file's schedules (default: the file's source, or its name)"),
    flag('--dialect <name>', 'the file is a crontab, written for this cron').choices(DIALECT_NAMES),
    flag('--system', 'the file is a crontab with a user column'),
    flag('--log-output', "copy commands' output to the log, line by line"),
    flag('--log-level <level>', 'the lowest level to log')
      .choices(['debug', 'info', 'warn', 'error'])
      .default('info'),
  ];
  for (const option of options) command.addOption(option);

  command.action(async (file: string | undefined, given: ServeOptions) => {
    // Commander treats any value of a switch's variable as true, even "false", so those variables are read again here.
    const switches = options
      .filter(
        (option) => option.isBoolean() && command.getOptionValueSource(option.attributeName()) === 'env',
      )
      .map((option) => [option.attributeName(), /^(1|true|yes|on)$/i.test(process.env[option.envVar!]!)]);
    await (await import('./serve.ts')).serve(file, { ...given, ...(Object.fromEntries(switches) as object) });
  });
}
