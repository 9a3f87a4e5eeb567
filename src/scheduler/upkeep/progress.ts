import { Loop } from '../../process/loop.ts';
import { type ProgressReport, writeProgress } from '../../store/firing/progress.ts';
import type { Context } from '../context.ts';
import type { Execution, Executor } from '../firing/executor.ts';

const INTERVAL = 500;
/** The most reports in one round. The rest go next, because a run with nothing new is not reported again. */
const MOST_REPORTS = 200;

/** Copies the output of long runs to the store while they run, so that it can be followed from anywhere. */
export function startReporting({ id: instance, store, errors }: Context, executor: Executor): Loop {
  const reported = new WeakMap<Execution, string>();

  return new Loop(INTERVAL, errors, async () => {
    const startedBy = store.clock.now() - INTERVAL;
    const reports: ProgressReport[] = [];
    const summaries = new Map<Execution, string>();
    for (const [id, execution] of executor.inHand) {
      const { run, startedAt = Infinity, grant } = execution;
      if (!run || startedAt > startedBy || (run.output.length === 0 && !run.report)) continue;
      const summary = run.report ? JSON.stringify(run.report()) : String(run.output.length);
      if (reported.get(execution) === summary) continue;
      summaries.set(execution, summary);
      if (reports.push({ id, sequence: grant.sequence, ...run.progress() }) === MOST_REPORTS) break;
    }
    if (reports.length > 0) await writeProgress(store, instance, reports);
    for (const [execution, summary] of summaries) reported.set(execution, summary);
  });
}
