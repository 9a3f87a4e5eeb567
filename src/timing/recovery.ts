import { DAY } from '../model/duration.ts';
import type { Definition, Recovery } from '../model/schedule.ts';
import { readCron } from './cron.ts';
import { parseInterval } from './interval.ts';

const DATE_PLACEHOLDER = /\{\{ *scheduled(For|Date) *\}\}/;

/** `manual` where each occurrence probably has work of its own, which the next one will not do. */
export function defaultRecovery({
  cron,
  every,
  action,
}: Pick<Definition, 'cron' | 'every' | 'action'>): Recovery {
  const atMostDaily = cron ? readCron(cron).onceADay : !every || parseInterval(every).length >= DAY;
  return atMostDaily || DATE_PLACEHOLDER.test(JSON.stringify(action)) ? 'manual' : 'next';
}
