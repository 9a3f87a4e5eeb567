import type { Logger } from 'pino';
import { applySchedules } from '../../scheduler/control/apply.ts';
import type { Store } from '../../store/store.ts';
import type { ScheduleFile } from '../schedule-file/read.ts';

/** Makes the store match the file that `serve` was given: what has been taken out of it is deleted. */
export async function applyFile(
  store: Store,
  file: ScheduleFile,
  pools: string[],
  log: Logger,
): Promise<void> {
  // Two hosts with pools of their own may well both call their file schedules.yaml.
  const ownPools = new Set([...pools, ...file.schedules.map(({ pool }) => pool)]);
  const spared = new Set<string>();
  const { created, updated, unchanged, deleted } = await applySchedules(store, {
    ...file,
    by: `serve ${file.source}`,
    prune: ({ name, pool }) => ownPools.has(pool) || !spared.add(name),
  });
  log.info(
    `${file.source}: ${created.length} created, ${updated.length} updated, ${unchanged.length} unchanged, ${deleted.length} deleted`,
  );
  for (const name of deleted) log.warn(`deleted the schedule ${name}, which is no longer in ${file.source}`);
  for (const name of spared)
    log.warn(`kept the schedule ${name}, which is not in this ${file.source} but is in another pool`);
}
