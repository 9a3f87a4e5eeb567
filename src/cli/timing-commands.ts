import { type Command, InvalidArgumentError } from 'commander';
import { lazy, positiveNumber, remote, several } from './define.ts';

function places(text: string, earlier: number[] = []): number[] {
  if (!/^[-+]?\d+(, *[-+]?\d+)*$/.test(text))
    throw new InvalidArgumentError('It must be whole numbers, such as 3 or 1,-1.');
  return [...earlier, ...several(text).map(Number)];
}

/** Adds an option for each field of a timing, except the cron expression. */
export function withTiming(command: Command): Command {
  return command
    .option('--every <interval>', 'when: an interval, such as 15m; or 2w or 1mo, with --start-at')
    .option('--at <instant>', 'when: one instant')
    .option('--timezone <zone>', 'an IANA name (default: UTC)')
    .option('--start-at <instant>', 'the earliest that it fires, and where an interval begins')
    .option('--end-at <instant>', 'the latest that it fires')
    .option('--calendar <names>', 'fire only on days that are open in these', several)
    .option(
      '--roll <rule>',
      'for a closed day: skip, preceding, following, modified-preceding or modified-following',
    )
    .option('--business-day <numbers>', 'only the Nth open day of each month; -1 is the last', places);
}

export function addTimingCommands(program: Command): void {
  withTiming(
    remote(program, 'next [expression...]', 'say what a timing means, and its next times', [
      "cronce next '30 1 * * *' --timezone Europe/London",
      "cronce next '0 9 25 * *' --calendar gb-eng --roll preceding",
      "cronce next --every 1mo --start-at '2027-01-31 09:00'",
    ]),
  )
    .option('--count <number>', 'how many times', positiveNumber, 5)
    .option('--after <instant>', 'list the times after this instant (default: now)')
    .action(lazy(() => import('./commands/next.ts'), 'next'));

  const code = (): Promise<typeof import('./commands/calendars.ts')> => import('./commands/calendars.ts');
  const calendar = program.command('calendar').description('list, show, set and delete calendars');
  remote(calendar, 'ls', 'list calendars', ['cronce calendar ls'])
    .alias('list')
    .action(lazy(code, 'listCalendars'));
  remote(calendar, 'show <name>', "list a year's closed days", ['cronce calendar show gb-eng --year 2028'])
    .option('--year <year>', 'the year to list (default: this year)', positiveNumber)
    .action(lazy(code, 'showCalendar'));
  remote(calendar, 'set <name>', 'define a calendar, or add to one', [
    'cronce calendar set desk --include gb-eng,target --closed 2027-06-04',
    'cronce calendar set office --file holidays.ics',
  ])
    .option('--include <names>', 'other calendars, whose closed days are also closed in this one', several)
    .option('--weekend <days>', 'such as FRI,SAT', several)
    .option('--closed <dates>', 'days to close', several)
    .option('--open <dates>', 'days to open, whatever else closes them', several)
    .option('--file <path>', 'an iCalendar file of days to close')
    .option('--through <date>', 'the last day that it covers')
    .option('--source <name>', 'its owner, if it is new')
    .option('--replace', 'replace the whole calendar, and do not add to it')
    .action(lazy(code, 'setCalendar'));
  remote(calendar, 'rm <name>', 'delete a calendar that nothing names', ['cronce calendar rm desk']).action(
    lazy(code, 'removeCalendar'),
  );
}
