import { isatty } from 'node:tty';
import { SECOND } from '../../model/duration.ts';
import { messageOf, Refusal } from '../../model/refusal.ts';
import type { Engine } from '../../scheduler/engine.ts';

/** Resolves at the first signal to stop. A second signal cancels running actions. SIGHUP calls `reload`, if given. */
export function handleSignals(engine: Engine, reload?: () => Promise<void>): Promise<void> {
  const { log } = engine.context;
  const hadTerminal = isatty(1);
  let [stoppedAt, reloading] = [undefined as number | undefined, Promise.resolve()];
  return new Promise((resolve) => {
    const stop = (): void => {
      // Under npm one Ctrl-C arrives twice, so a repeat within a second is ignored.
      if (stoppedAt !== undefined) return performance.now() - stoppedAt > SECOND ? engine.hurry() : undefined;
      stoppedAt = performance.now();
      log.info('stopping: running actions may finish; signal again to cancel them');
      resolve();
    };
    const hangUp = (): void => {
      // A terminal that closes also sends SIGHUP. Stop in that case, or the server would keep running unseen.
      if (!reload || (hadTerminal && !isatty(1))) return stop();
      if (stoppedAt === undefined) reloading = reloading.then(reload).catch(report);
    };
    process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', hangUp);
  });

  function report(error: unknown): void {
    const isRefused = error instanceof Refusal && error.kind !== 'unavailable';
    const state = isRefused
      ? 'was not applied again, and the schedules are as they were'
      : 'may not have been applied again';
    log.error(`the file ${state}: ${messageOf(error)}`);
  }
}
