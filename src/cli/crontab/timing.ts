import { MINUTE, formatDuration, parseDuration } from '../../model/duration.ts';
import { FIELDS } from '../../timing/cron-field.ts';
import { eitherDay, type Fields, withoutHashes, withYears } from '../../timing/dialects.ts';
import { dialectOf, type DialectName, those } from './dialects.ts';
import type { Job } from './parse.ts';

export type Say = (text: string) => void;

const NICKNAMES: Record<string, string> = { '@every_minute': '* * * * *', '@every_second': '* * * * * *' };

/** Returns a job's timing as fields of a schedule, or a string that says why cronce cannot express it. */
export function timingOfJob(
  { cron, variables }: Job,
  named: DialectName | undefined,
  say: Say,
): Fields | string {
  const fields = fromExpression(cron, named, say);
  if (typeof fields === 'string') return fields;
  const dialect = dialectOf(named);
  const { CRON_TZ, RANDOM_DELAY } = variables;
  const delay = dialect.hasRandomDelay && Number(RANDOM_DELAY) > 0 ? Number(RANDOM_DELAY) * MINUTE : 0;
  const jitter = delay + (fields.jitter ? parseDuration(fields.jitter) : 0);
  return {
    ...fields,
    timezone: (dialect.hasCronTz && CRON_TZ) || undefined,
    jitter: jitter > 0 ? formatDuration(jitter) : undefined,
  };
}

function fromExpression(cron: string, named: DialectName | undefined, say: Say): Fields | string {
  if (/^@reboot$/i.test(cron)) return '@reboot has no counterpart; start this from a systemd unit';
  if (/^@\d+$/.test(cron))
    return `FreeBSD waits this long after each run ends; the nearest is "every: ${cron.slice(1)}s"`;
  if (cron.startsWith('@')) return { cron: NICKNAMES[cron] ?? cron };
  const parts = cron.split(' ');
  if (parts.length > 5) return withYears(eitherDay(parts.slice(0, -1)), parts.at(-1)!, FIELDS.weekday);

  const hashed = parts.map((part, index) => asHash(part, index, named));
  const { cron: fixed, jitter } =
    hashed.join(' ') === cron ? { cron, jitter: undefined } : withoutHashes(hashed);
  if (fixed !== cron)
    say(
      `cron picks a time in "${cron}" at random; here it is "${fixed}"${jitter ? ` with a jitter of ${jitter}` : ''}`,
    );
  const read = asCronReadsIt(fixed, named, say).split(' ');
  const either = eitherDay(read).join(' ');
  if (!named && either !== read.join(' '))
    say(
      `this runs when both day fields match, but under ${those((each) => each.eitherDay)} when either does; give --dialect`,
    );
  return { cron: dialectOf(named).eitherDay ? either : read.join(' '), jitter };
}

/** cronie and OpenBSD write a random value as `15~45`, and NetBSD as `?15-45`. Both mean what Jenkins's H does. */
function asHash(part: string, index: number, named: DialectName | undefined): string {
  const { min, max } = [FIELDS.minute, FIELDS.hour, FIELDS.day, FIELDS.month, { min: 0, max: 6 }][index]!;
  const tilde = part.replace(
    /(\d*)~(\d*)/g,
    (_, from: string, through: string) => `H(${from || min}-${through || max})`,
  );
  const isRandom = named === 'netbsd' || (index < 2 && !named) || /^\?\d/.test(part);
  return isRandom ? tilde.replace(/^\?(\d+-\d+)?$/, (_, range = `${min}-${max}`) => `H(${range})`) : tilde;
}

/** Cron takes a step longer than its field to mean the first value alone. */
function asCronReadsIt(cron: string, named: DialectName | undefined, say: Say): string {
  const { minute, hour, day, month, weekday } = FIELDS;
  const fields = cron.split(' ').map((text, index) => {
    const { cycle } = [minute, hour, day, month, weekday][index]!;
    if (
      named !== 'busybox' &&
      [...text.matchAll(/(\d+)-(\d+)/g)].some(([, from, to]) => Number(from) > Number(to))
    )
      say(`"${text}" wraps around here; under most crons it never matched`);
    if (named !== 'supercronic' && /(^|,)\d+\//.test(text))
      say(`"${text}" runs to the end of its field here; some crons take only its first value`);
    return text.replace(/(?<=\/)\d+/g, (step) => (Number(step) > cycle ? String(cycle) : step));
  });
  const read = fields.join(' ');
  if (read !== cron)
    say(
      `"${cron}" has a step longer than its field, so cron ran it as "${read}"; "every" gives a true interval`,
    );
  return read;
}
