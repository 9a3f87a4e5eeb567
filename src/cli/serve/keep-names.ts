import { groupBy } from '../../model/group-by.ts';
import type { Schedule } from '../../scheduler/definition.ts';

const jobOf = ({ action, pool }: Schedule): string =>
  JSON.stringify(action.type === 'command' && [action.command, action.user, pool]);
const lineOf = (schedule: Schedule): string => `${jobOf(schedule)} ${schedule.cron} ${schedule.timezone}`;

/**
 * Gives a crontab's jobs the names under which they are already stored. Lines that share a command are named by
 * their times, so editing a time would otherwise rename the job. It would then lose its pause, or run twice in a
 * period.
 */
export function keepNames(jobs: Schedule[], stored: Schedule[]): Schedule[] {
  const [names, taken] = [new Map<Schedule, string>(), new Set<string>()];
  // Unchanged lines come first, so that an edited line cannot take the name of one of them.
  for (const keyOf of [lineOf, jobOf]) {
    const free = groupBy(
      stored.filter(({ name }) => !taken.has(name)),
      keyOf,
    );
    for (const job of jobs) {
      const match = names.has(job) ? undefined : free.get(keyOf(job))?.shift();
      if (!match) continue;
      names.set(job, match.name);
      taken.add(match.name);
    }
  }
  return jobs.map((job) => {
    let name = names.get(job) ?? job.name;
    for (let number = 2; !names.has(job) && taken.has(name); number++) name = `${job.name}-${number}`;
    taken.add(name);
    return { ...job, name };
  });
}
