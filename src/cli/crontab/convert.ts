import { hasPlaceholder } from '../../actions/placeholders.ts';
import { examine, toFieldError } from '../../model/check.ts';
import { LIMITS } from '../../model/limits.ts';
import { describeFieldError } from '../../model/refusal.ts';
import { mailAddress } from '../../scheduler/alert-rules.ts';
import { scheduleSchema } from '../../scheduler/definition.ts';
import { FIELDS } from '../../timing/cron-field.ts';
import { nameJobs } from './names.ts';
import { type Job, type Remark, splitInput } from './parse.ts';

export interface ImportSettings {
  /** Absent for a system crontab, whose lines name their own. */
  user?: string;
  timezone: string;
  pool?: string;
}

export interface Imported {
  job: Job;
  schedule: Record<string, unknown>;
}

/** Cron lets jobs overlap, keeps no list of failures, and never times a job out: this is the longest timeout. */
export function defaultsFor({ timezone, pool }: ImportSettings): Record<string, unknown> {
  return { timezone, overlap: 'allow', timeout: '21d', recovery: 'next', pool };
}

/** Makes each job a schedule that behaves as the job did, and remarks on whatever cannot. */
export function convertJobs(
  jobs: Job[],
  settings: ImportSettings,
): { imported: Imported[]; remarks: Remark[] } {
  const [imported, remarks] = [[] as Imported[], [] as Remark[]];
  const parts = jobs.map((job) => {
    const [, user, text] =
      settings.user === undefined ? /^(\S+)\s+(.*)$/s.exec(job.rest)! : [undefined, settings.user, job.rest];
    return {
      job,
      user: user!,
      ...splitInput(text!),
      owner: `${settings.pool} ${user}`,
      timing: `${job.cron} ${job.variables.CRON_TZ}`,
    };
  });
  const names = nameJobs(parts);

  for (const [index, { job, user, command, stdin }] of parts.entries()) {
    const { line } = job;
    const say = (text: string): void => void remarks.push({ line, text });
    const drop = (text: string): void =>
      void remarks.push({ line, text: `${text}: ${job.cron} ${job.rest}`, dropped: true });
    if (/^@reboot$/i.test(job.cron)) {
      drop('@reboot has no counterpart; start this from a systemd unit');
      continue;
    }
    const { MAILTO, CRON_TZ, RANDOM_DELAY, SHELL: shell = '/bin/sh', ...variables } = job.variables;
    const env = { SHELL: shell, PATH: '/usr/bin:/bin', ...variables };
    const schedule = {
      name: names[index],
      description: job.description.join(' ').slice(0, LIMITS.shortText) || undefined,
      cron: asCronReadsIt(job.cron, say),
      timezone: CRON_TZ || undefined,
      jitter: Number(RANDOM_DELAY) > 0 ? `${RANDOM_DELAY}m` : undefined,
      alerts: alertsFor(MAILTO, say),
      action: { type: 'command', command, stdin, shell, user, cwd: '~', env },
    };
    const [problem] = examine(scheduleSchema, {
      ...defaultsFor(settings),
      ...JSON.parse(JSON.stringify(schedule)),
    }).problems;
    if (problem) drop(describeFieldError(toFieldError(problem)));
    else if ([stdin ?? '', ...Object.values(env)].some(hasPlaceholder))
      drop('cronce would fill in the {{…}} in its input or its variables');
    else imported.push({ job, schedule });

    if (stdin && /\+["']?[^\s"']*$/.test(command))
      say('as under cron, the command ends at its first "%"; for a date format, write \\% in the crontab');
    if (/^(\[|test )[^;|]*&&[^;|]*$/.test(command))
      say('whenever its test is false this counts as a failure; to avoid that, write: if TEST; then JOB; fi');
    if (job.rest.includes('\\\\'))
      say('"\\\\" became one backslash, as under Debian\'s cron; cronie keeps both');
  }
  return { imported, remarks };
}

/** Cron takes a step longer than its field to mean the first value alone. */
function asCronReadsIt(cron: string, say: (text: string) => void): string {
  const { minute, hour, day, month, weekday } = FIELDS;
  const fields = cron.split(' ').map((text, index) => {
    const { cycle } = [minute, hour, day, month, weekday][index]!;
    if ([...text.matchAll(/(\d+)-(\d+)/g)].some(([, from, to]) => Number(from) > Number(to)))
      say(`"${text}" wraps around here; under most crons it never matched`);
    return text.replace(/(?<=\/)\d+/g, (step) => (Number(step) > cycle ? String(cycle) : step));
  });
  const read = fields.join(' ');
  if (read !== cron)
    say(
      `"${cron}" has a step longer than its field, so cron ran it as "${read}"; "every" gives a true interval`,
    );
  return read;
}

function alertsFor(mailTo: string | undefined, say: (text: string) => void): object | undefined {
  const recipients = mailTo?.split(/[\s,]+/).filter(Boolean) ?? [];
  if (recipients.length === 0) return undefined;
  const mail = recipients.filter((recipient) => mailAddress.safeParse(recipient).success);
  if (mail.length < recipients.length)
    say(`MAILTO=${mailTo} names a local user, whom SMTP cannot reach; put a full address under alerts.mail`);
  return { mail: mail.length > 0 ? mail : undefined, output: true };
}
