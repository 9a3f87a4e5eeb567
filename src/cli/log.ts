import { styleText } from 'node:util';
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { occurrences } from '../model/words.ts';
import { printable } from './terminal.ts';

/** In bytes. If the log's reader stops reading, lines are buffered up to this size and then dropped. */
const MOST_BUFFERED = 64 * 1024 * 1024;

interface Line {
  msg: string;
  class?: string;
  code?: string;
  effect?: string;
  reason?: string;
  count?: number | null;
  took?: string;
  schedule?: string;
  /** The message is a line of a command's output. */
  output?: boolean;
}

/** Readable lines on a terminal, JSON anywhere else. */
export async function openLog(level: string): Promise<Logger> {
  const options = { level, base: undefined, timestamp: stdTimeFunctions.isoTime };
  if (!process.stdout.isTTY) {
    const formatters = { level: (label: string): object => ({ level: label }) };
    return pino({ ...options, formatters }, destination({ sync: false, maxLength: MOST_BUFFERED }));
  }
  const { default: pretty } = await import('pino-pretty');
  const messageFormat = (line: object): string => readable(line as Line);
  return pino(
    options,
    pretty({ sync: true, translateTime: 'SYS:HH:MM:ss', include: 'time,level,stack', messageFormat }),
  );
}

function readable({
  msg,
  class: failureClass,
  code,
  effect,
  reason,
  count,
  took,
  schedule,
  output,
}: Line): string {
  if (output) return `${styleText('dim', `${schedule} |`)} ${printable(msg)}`;
  if (took) return `${msg} in ${took}`;
  if (!reason) return printable(msg);
  const stretch = count === undefined ? '' : ` (${occurrences(count)})`;
  return `${msg}${stretch}: ${printable(reason)} ${styleText('dim', `[${code}, ${failureClass}, effect ${effect}]`)}`;
}
