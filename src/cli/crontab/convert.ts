import { hasPlaceholder } from '../../actions/placeholders.ts';
import { examine, toFieldError } from '../../model/check.ts';
import { LIMITS } from '../../model/limits.ts';
import { describeFieldError } from '../../model/refusal.ts';
import { mailAddress } from '../../scheduler/alert-rules.ts';
import { type Schedule, scheduleSchema } from '../../scheduler/definition.ts';
import { type Dialect, type DialectName, dialectOf, those } from './dialects.ts';
import { nameJobs } from './names.ts';
import { type Job, type Remark, splitInput } from './parse.ts';
import { type Say, timingOfJob } from './timing.ts';

export interface ImportSettings {
  /** Absent for a system crontab, in which each line names its user. */
  user?: string;
  timezone: string;
  pool?: string;
  dialect?: DialectName;
}

export interface Imported {
  job: Job;
  /** `schedule` is the form that is written to a file. `definition` has the defaults filled in. */
  schedule: Record<string, unknown>;
  definition: Schedule;
}

/** Defaults that mimic cron. Most crons let jobs overlap. None tracks failures or times out; 21d is our maximum. */
export function defaultsFor({ timezone, pool, dialect }: ImportSettings): Record<string, unknown> {
  return {
    timezone,
    overlap: dialectOf(dialect).skipsOverlap ? 'skip' : 'allow',
    timeout: '21d',
    recovery: 'next',
    pool,
  };
}

/** Converts each job to a schedule that behaves the same way, with a remark wherever that is not possible. */
export function convertJobs(
  jobs: Job[],
  settings: ImportSettings,
): { imported: Imported[]; remarks: Remark[] } {
  const [imported, remarks, dialect] = [[] as Imported[], [] as Remark[], dialectOf(settings.dialect)];
  const parts = jobs.map((job) => partsOf(job, settings, dialect));
  const names = nameJobs(parts);

  for (const [index, { job, user, flags, command, stdin }] of parts.entries()) {
    const { line } = job;
    const say = (text: string): void => void remarks.push({ line, text });
    const drop = (text: string): void =>
      void remarks.push({ line, text: `${text}: ${job.cron} ${job.rest}`, dropped: true });
    const timing = timingOrCause(job, settings.dialect, say);
    if (typeof timing === 'string' || command.startsWith('-')) {
      drop(typeof timing === 'string' ? timing : `${dialect.title} has no such option before a command`);
      continue;
    }
    const {
      MAILTO,
      CRON_TZ: _zone,
      RANDOM_DELAY: _delay,
      SHELL: shell = '/bin/sh',
      ...variables
    } = job.variables;
    const env = { SHELL: shell, ...(dialect.path && { PATH: dialect.path }), ...variables };
    // supercronic sends no mail, and runs jobs in its own folder and as its own user.
    const inPlace = settings.dialect === 'supercronic';
    const schedule = {
      name: names[index],
      description: job.description.join(' ').slice(0, LIMITS.shortText) || undefined,
      ...timing,
      overlap: flags.includes('s') ? 'skip' : undefined,
      alerts: inPlace ? undefined : alertsFor(MAILTO, !flags.includes('n'), say),
      action: { type: 'command', command, stdin, shell, ...(!inPlace && { user, cwd: '~' }), env },
    };
    const given = { ...defaultsFor(settings), ...(JSON.parse(JSON.stringify(schedule)) as object) };
    const {
      data: definition,
      problems: [problem],
    } = examine(scheduleSchema, given);
    if (problem) drop(describeFieldError(toFieldError(problem)));
    else if ([stdin ?? '', ...Object.values(env)].some(hasPlaceholder))
      drop('cronce would fill in the {{…}} in its input or its variables');
    else imported.push({ job, schedule, definition: definition! });
    for (const text of remarksOn({ job, flags, command, stdin }, settings.dialect)) say(text);
  }
  return { imported, remarks };
}

function timingOrCause(...given: Parameters<typeof timingOfJob>): ReturnType<typeof timingOfJob> {
  try {
    return timingOfJob(...given);
  } catch (error) {
    return (error as Error).message;
  }
}

interface Parts {
  job: Job;
  flags: string;
  command: string;
  stdin?: string;
}

function partsOf(
  job: Job,
  settings: ImportSettings,
  dialect: Dialect,
): Parts & { user: string; owner: string; timing: string } {
  const [, user, rest] =
    settings.user === undefined ? /^(\S+)\s+(.*)$/s.exec(job.rest)! : [undefined, settings.user, job.rest];
  const flags = dialect.flags ? new RegExp(`^(-[${dialect.flags}]+\\s+)*`).exec(rest!)![0] : '';
  const text = rest!.slice(flags.length);
  return {
    job,
    user: user!,
    flags: flags.replace(/[-\s]/g, ''),
    ...(dialect.cutsAtPercent ? splitInput(text, dialect.joinsBackslashes) : { command: text.trimEnd() }),
    owner: `${settings.pool} ${user}`,
    timing: `${job.cron} ${job.variables.CRON_TZ}`,
  };
}

const FLAG_EFFECTS: Record<string, string> = {
  n: '-n is taken out of the command, and mail is sent only for a failure',
  q: '-q is taken out of the command; cronce logs every outcome',
  s: '-s is taken out of the command, and became "overlap: skip"',
};

function remarksOn({ job, flags, command, stdin }: Parts, named: DialectName | undefined): string[] {
  const whole = named
    ? ''
    : ` ${those(({ cutsAtPercent }) => !cutsAtPercent)} run the whole line; for those give --dialect`;
  const isCut = dialectOf(named).cutsAtPercent && (stdin !== undefined || /(?<!\\)%/.test(job.rest));
  return [
    ...flags.split('').map((flag) => FLAG_EFFECTS[flag]),
    isCut &&
      `as under cron, the command ends at its first "%", and the rest is its input; for a literal "%", write \\% in the crontab.${whole}`,
    /^(\[|test )[^;|]*&&[^;|]*$/.test(command) &&
      'whenever its test is false this counts as a failure; to avoid that, write: if TEST; then JOB; fi',
    !named &&
      job.rest.includes('\\\\') &&
      `"\\\\" became one backslash, as under ${those((each) => each.joinsBackslashes)}; the others keep both, so give --dialect`,
  ].filter((text) => typeof text === 'string');
}

function alertsFor(mailTo: string | undefined, output: boolean, say: Say): object | undefined {
  const recipients = mailTo?.split(/[\s,]+/).filter(Boolean) ?? [];
  if (recipients.length === 0) return undefined;
  const mail = recipients.filter(
    (recipient) => mailAddress.safeParse(recipient).success && !recipient.includes('$'),
  );
  if (mailTo!.includes('$'))
    say(
      `MAILTO=${mailTo} has a variable, which cronie expands and cronce does not; put the address under alerts.mail`,
    );
  else if (mail.length < recipients.length)
    say(`MAILTO=${mailTo} names a local user, whom SMTP cannot reach; put a full address under alerts.mail`);
  return { mail: mail.length > 0 ? mail : undefined, output: output || undefined };
}
