import { stringify } from 'yaml';
import { amount } from '../../model/words.ts';
import { defaultsFor, type Imported, type ImportSettings } from '../crontab/convert.ts';
import type { Remark } from '../crontab/parse.ts';
import { type CrontabOptions, placed, readCrontab } from '../crontab/read.ts';
import { remark } from '../output/print.ts';
import { readText } from '../read-text.ts';
import { printable } from '../terminal.ts';

export async function importCrontab(path: string, options: CrontabOptions): Promise<void> {
  const { settings, imported, remarks } = readCrontab(path, await readText(path, { lenient: true }), options);
  const dropped = remarks.filter((each) => each.dropped);

  process.stdout.write(scheduleFile(imported, settings, dropped));
  for (const each of remarks)
    remark(placed(path, each.dropped ? { ...each, text: `not imported: ${each.text}` } : each));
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
  given: CrontabOptions,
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
