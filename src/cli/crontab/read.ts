import { userInfo } from 'node:os';
import { check } from '../../model/check.ts';
import { Refusal } from '../../model/refusal.ts';
import { zoneNamed } from '../../timing/zone.ts';
import { defaultsSchema } from '../schedule-file/schema.ts';
import { convertJobs, defaultsFor, type Imported, type ImportSettings } from './convert.ts';
import { wrongFormat } from './format.ts';
import { firstAnacronLine, parseCrontab, type Remark } from './parse.ts';

const NO_ANACRON =
  'this is an anacrontab, whose jobs have no time of day; write each as a schedule such as "cron: 0 3 * * *" with "startWithin: 24h", which also runs late after the host was off';

export interface CrontabOptions extends Partial<ImportSettings> {
  system?: boolean;
}

export interface Crontab {
  settings: ImportSettings;
  imported: Imported[];
  /** In the order of their lines. */
  remarks: Remark[];
}

/** Turns a crontab's text into schedules. If the file is in the wrong format, all of it is refused. */
export function readCrontab(path: string, text: string, options: CrontabOptions): Crontab {
  if (options.system && options.user)
    throw new Refusal('invalid', 'with --system each line names its own user, so leave out --user');
  const settings = {
    user: options.system ? undefined : (options.user ?? currentUser()),
    timezone: zoneNamed(options.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone).name,
    pool: options.pool,
    dialect: options.dialect,
  };
  check(defaultsSchema, defaultsFor(settings));

  const anacronLine = firstAnacronLine(text);
  if (anacronLine > 0) throw refuseLines(path, [{ line: anacronLine, text: NO_ANACRON }]);
  const parsed = parseCrontab(text, options.dialect);
  const doubts = options.user ? [] : wrongFormat(parsed.jobs, options.system === true);
  const misread = doubts.filter(({ dropped }) => dropped);
  if (misread.length > 0) throw refuseLines(path, misread);
  const { imported, remarks } = convertJobs(parsed.jobs, settings);
  return {
    settings,
    imported,
    remarks: [...parsed.remarks, ...doubts, ...remarks].toSorted((a, b) => a.line - b.line),
  };
}

export function placed(path: string, { line, text }: Remark): string {
  return `${path === '-' ? 'line ' : `${path}:`}${line}: ${text}`;
}

export function refuseLines(path: string, remarks: Remark[]): Refusal {
  return new Refusal(
    'invalid',
    remarks
      .slice(0, 20)
      .map((each) => placed(path, each))
      .join('\n'),
  );
}

/** Falls back to the user id, because a container may run under an id that has no name. */
function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid!());
  }
}
