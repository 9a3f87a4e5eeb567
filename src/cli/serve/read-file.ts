import { basename } from 'node:path';
import { Refusal } from '../../model/refusal.ts';
import { type CrontabOptions, placed, readCrontab, refuseLines } from '../crontab/read.ts';
import { readText } from '../read-text.ts';
import { readScheduleFile, type ScheduleFile } from '../schedule-file/read.ts';

/** JSON's opening brace, or a field of YAML. No line of a crontab starts with either. */
const SCHEDULE_FILE_LINE = /^[ \t]*(\{|["']?[\w-]+["']?[ \t]*:(\s|$))/m;

export interface FileOptions extends Pick<CrontabOptions, 'dialect' | 'system' | 'pool'> {
  source?: string;
  /** Other instances may use the same Redis. */
  isShared: boolean;
}

export interface ServedFile extends ScheduleFile {
  warnings: string[];
  isCrontab?: true;
}

/** Reads the schedule file or the crontab that `serve` was given, whole or not at all. */
export async function readServedFile(path: string, options: FileOptions): Promise<ServedFile> {
  const file = (await readIfCrontab(path, options)) ?? { ...(await readScheduleFile(path)), warnings: [] };
  return options.source === undefined ? file : { ...file, source: options.source, isSourceStated: true };
}

async function readIfCrontab(path: string, options: FileOptions): Promise<ServedFile | undefined> {
  const { dialect, system, source, isShared } = options;
  const isStated = dialect !== undefined || system;
  // Standard input can be read only once.
  if (!isStated && (path === '-' || /\.(ya?ml|json)$/i.test(path))) return undefined;
  const text = await readText(path, { lenient: true });
  // Refuse an empty file. It may be half written, and applying it would delete every schedule.
  if (!/^[ \t]*[^#\s]/m.test(text)) throw new Refusal('invalid', `${path}: it has no job and no schedule`);
  if (!isStated && SCHEDULE_FILE_LINE.test(text)) return undefined;
  if (isShared && source === undefined)
    throw new Refusal(
      'invalid',
      `${path}: on an outside Redis a crontab needs --source, a name that no other file uses. Without it, a job whose line is edited would also go on running in its old form`,
    );

  const { imported, remarks } = readCrontab(path, text, options);
  const dropped = remarks.filter((each) => each.dropped);
  if (dropped.length > 0) throw refuseLines(path, dropped);
  if (imported.length === 0) throw new Refusal('invalid', `${path}: it has no job`);
  return {
    source: basename(path),
    isSourceStated: false,
    isCrontab: true,
    schedules: imported.map(({ definition }) => definition),
    warnings: remarks.map((each) => placed(path, each)),
  };
}
