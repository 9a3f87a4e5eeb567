import { DAY } from '../model/duration.ts';
import type { Definition, Recovery } from '../model/schedule.ts';
import { readCron } from './cron.ts';
import { parseInterval } from './interval.ts';

const DATE_PLACEHOLDER = /\{\{ *scheduled(For|Date) *\}\}/;

/** The default is `manual` if each occurrence probably has its own work, which the next occurrence will not do. */
export function defaultRecovery({
  cron,
  every,
  action,
}: Pick<Definition, 'cron' | 'every' | 'action'>): Recovery {
  const atMostDaily = cron ? readCron(cron).onceADay : !every || parseInterval(every).length >= DAY;
  return atMostDaily || DATE_PLACEHOLDER.test(JSON.stringify(action)) ? 'manual' : 'next';
}

/** A schedule that is read and put back keeps its old default, `next`. A new timing or action may need `manual`. */
export function withRecoveryAfresh<Edited extends Definition>(edited: Edited, old: Definition): Edited {
  const wasDefault = edited.recovery === 'next' && defaultRecovery(old) === 'next';
  return wasDefault ? { ...edited, recovery: defaultRecovery(edited) } : edited;
}
