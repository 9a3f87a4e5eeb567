import { userInfo } from 'node:os';
import { stringify } from 'yaml';
import { check } from '../../model/check.ts';
import { Refusal } from '../../model/refusal.ts';
import { amount } from '../../model/words.ts';
import { zoneNamed } from '../../timing/zone.ts';
import { convertJobs, defaultsFor, type Imported, type ImportSettings } from '../crontab/convert.ts';
import { wrongFormat } from '../crontab/format.ts';
import { firstAnacronLine, parseCrontab, type Remark } from '../crontab/parse.ts';
import { remark } from '../output/print.ts';
import { readText } from '../read-text.ts';
import { defaultsSchema } from '../schedule-file/schema.ts';
import { printable } from '../terminal.ts';

const NO_ANACRON =
  'this is an anacrontab, whose jobs have no time of day; write each as a schedule such as "cron: 0 3 * * *" with "startWithin: 24h", which also runs late after the host was off';

interface ImportOptions extends Partial<ImportSettings> {
  system?: boolean;
}

export async function importCrontab(path: string, options: ImportOptions): Promise<void> {
  if (options.system && options.user)
    throw new Refusal('invalid', 'with --system each line names its own user, so leave out --user');
  const settings = {
    user: options.system ? undefined : (options.user ?? userInfo().username),
    timezone: zoneNamed(options.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone).name,
    pool: options.pool,
    dialect: options.dialect,
  };
  check(defaultsSchema, defaultsFor(settings));
  const place = (each: Remark): string => `${path === '-' ? 'line ' : `${path}:`}${each.line}: ${each.text}`;

  const text = await readText(path, { lenient: true });
  const anacronLine = firstAnacronLine(text);
  if (anacronLine > 0) throw new Refusal('invalid', place({ line: anacronLine, text: NO_ANACRON }));
  const parsed = parseCrontab(text, options.dialect);
  const doubts = options.user ? [] : wrongFormat(parsed.jobs, options.system === true);
  const misread = doubts.filter(({ dropped }) => dropped);
  if (misread.length > 0) throw new Refusal('invalid', misread.slice(0, 20).map(place).join('\n'));
  const { imported, remarks } = convertJobs(parsed.jobs, settings);
  const all = [...parsed.remarks, ...doubts, ...remarks].toSorted((a, b) => a.line - b.line);
  const dropped = all.filter((each) => each.dropped);

  process.stdout.write(scheduleFile(imported, settings, dropped));
  for (const each of all)
    remark(place(each.dropped ? { ...each, text: `not imported: ${each.text}` } : each));
  for (const note of notes(imported, settings, options)) remark(`note: ${note}`);
  remark(
    `Imported ${amount(imported.length, 'job')}${dropped.length > 0 ? `, and left out ${amount(dropped.length, 'line')}` : ''}.`,
  );
  if (dropped.length > 0) process.exitCode = 1;
}

function scheduleFile(imported: Imported[], settings: ImportSettings, dropped: Remark[]): string {
  const yaml = (value: unknown): string => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
  const comments = (lines: string[]): string =>
    lines.map((line) => `# ${printable(line.replaceAll('\t', ' '))}\n`).join('');
  const items = imported.map(({ job, schedule }) =>
    `${comments(job.comments)}${yaml([schedule])}`.replace(/^(?=[^\n])/gm, '  '),
  );
  return [
    comments(dropped.map(({ line, text }) => `Line ${line} was not imported: ${text}`)),
    yaml({ defaults: defaultsFor(settings) }),
    items.length > 0 ? `\nschedules:\n${items.join('\n')}` : 'schedules: []\n',
  ].join('');
}

function notes(
  imported: Imported[],
  { timezone, pool, user, dialect }: ImportSettings,
  given: ImportOptions,
): string[] {
  return [
    !given.timezone &&
      `times are in this host's zone, ${timezone}; if the crontab is from elsewhere, give --timezone`,
    !dialect &&
      "it was read as Debian's cron would; for cronie, a BSD, BusyBox or supercronic give --dialect",
    !dialect &&
      imported.some(({ job }) => !job.variables.PATH) &&
      'where no PATH is set, jobs get /usr/bin:/bin; cronie and the BSDs also have the sbin folders',
    user &&
      !given.user &&
      dialect !== 'supercronic' &&
      `the jobs run as ${user}; if the crontab is someone else's, give --user`,
    !pool &&
      'commands belong to their host, but any instance on the same Redis may run these; to pin them, give --pool NAME here and serve with --pools NAME there',
    imported.some(({ schedule }) => schedule.alerts) &&
      'MAILTO became an alert on any output; the server needs CRONCE_SMTP_URL to send mail',
    dialect !== 'supercronic' &&
      imported.some(({ job }) => job.variables.MAILTO === undefined) &&
      'where no MAILTO is set, cron mailed output to the local user; here it is kept with each occurrence',
    'take the jobs out of cron when you apply these, or each will run twice',
  ].filter((note) => typeof note === 'string');
}
