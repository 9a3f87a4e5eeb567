import type { Schedule } from '../../scheduler/definition.ts';
import { timingOf } from '../../timing/timing.ts';

const jobOf = ({ action, pool }: Schedule): string =>
  JSON.stringify(action.type === 'command' && [action.command, action.user, pool]);
const lineOf = ({ action, pool, cron, timezone }: Schedule): string =>
  JSON.stringify([action, pool, cron, timezone]);

/** A Monday that is also the first day of a year, so that a line's first instant shows its day and its time. */
const REFERENCE = { at: Date.UTC(2024, 0) - 1 };
const firstInstantOf = (schedule: Schedule): number => timingOf(schedule)(REFERENCE)?.at ?? 0;

/**
 * Gives a crontab's jobs the names under which they are already stored. Lines that share a command are named by
 * their times, so editing a time would otherwise rename the job. It would then lose its pause, or run twice in a
 * period.
 */
export function keepNames(jobs: Schedule[], stored: Schedule[]): Schedule[] {
  const [names, taken] = [new Map<Schedule, string>(), new Set<string>()];
  const firsts = new Map([...jobs, ...stored].map((each) => [each, firstInstantOf(each)]));
  // Unchanged lines come first. Each edited line then takes the name of the free line that is nearest in time.
  for (const keyOf of [lineOf, jobOf]) {
    const free = Map.groupBy(
      stored.filter(({ name }) => !taken.has(name)),
      keyOf,
    );
    const pairs = jobs
      .filter((job) => !names.has(job))
      .flatMap((job) =>
        (free.get(keyOf(job)) ?? []).map((old) => ({
          job,
          old,
          apart: Math.abs(firsts.get(job)! - firsts.get(old)!),
        })),
      );
    for (const { job, old } of pairs.toSorted((a, b) => a.apart - b.apart)) {
      if (names.has(job) || taken.has(old.name)) continue;
      names.set(job, old.name);
      taken.add(old.name);
    }
  }
  return jobs.map((job) => {
    let name = names.get(job) ?? job.name;
    for (let number = 2; !names.has(job) && taken.has(name); number++) name = `${job.name}-${number}`;
    taken.add(name);
    return { ...job, name };
  });
}
