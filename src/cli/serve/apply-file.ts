import { trusted } from '../../model/access.ts';
import { timingInWords } from '../../model/words.ts';
import { applySchedules } from '../../scheduler/control/apply.ts';
import type { Schedule } from '../../scheduler/definition.ts';
import type { Engine } from '../../scheduler/engine.ts';
import { namesInSource } from '../../store/schedules/catalog.ts';
import { isLive, loadSchedules } from '../../store/schedules/load.ts';
import type { Store } from '../../store/store.ts';
import { keepNames } from './keep-names.ts';
import type { ServedFile } from './read-file.ts';

/** Makes the store match the file that `serve` was given. Schedules that were removed from the file are deleted. */
export async function applyFile(
  { context: { store, log }, options }: Engine,
  file: ServedFile,
): Promise<void> {
  const { source, limits, calendars, isSourceStated } = file;
  const schedules = file.isCrontab
    ? keepNames(file.schedules, await storedIn(store, source))
    : file.schedules;
  for (const warning of file.warnings) log.warn(warning);
  // On a shared Redis, another file may have the same name, so pruning there needs a stated source.
  const mayPrune = isSourceStated || options.redis === undefined;
  // Prune only in our own pools, because two hosts with different pools may share a source.
  const ownPools = new Set([...options.pools, ...schedules.map(({ pool }) => pool)]);
  const { created, updated, unchanged, deleted, timings } = await applySchedules(store, {
    source,
    schedules,
    limits,
    calendars,
    publicUrl: options.publicUrl,
    caller: trusted(`serve ${source}`),
    prune: mayPrune ? ({ pool }): boolean => ownPools.has(pool) : undefined,
  });
  log.info(
    `${source}: ${created.length} created, ${updated.length} updated, ${unchanged.length} unchanged, ${deleted.length} deleted`,
  );
  for (const [name, timing] of Object.entries(timings))
    if (timing.skipped.length + timing.missed.length > 0)
      log.warn(`${name}: ${timingInWords(timing, String).join(' ')}`);
  for (const name of deleted) log.warn(`deleted the schedule ${name}, which is no longer in ${source}`);

  const listed = new Set(schedules.map(({ name }) => name));
  const why = mayPrune
    ? 'it is in another pool'
    : `to prune on a shared Redis, add "source: ${source}" to the file`;
  for (const name of await namesInSource(store, source))
    if (!listed.has(name)) log.warn(`kept the schedule ${name}, which is not in this ${source}; ${why}`);
}

async function storedIn(store: Store, source: string): Promise<Schedule[]> {
  const { entries } = await loadSchedules(store, await namesInSource(store, source));
  return entries.filter(isLive).map(({ row }) => row.definition as Schedule);
}
