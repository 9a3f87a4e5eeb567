import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import { manualId } from '../../model/occurrence-id.ts';
import type { Occurrence } from '../../model/occurrence.ts';
import { Refusal, refuseFields } from '../../model/refusal.ts';
import { writeManualRun } from '../../store/firing/manual.ts';
import { readRecords } from '../../store/history/records.ts';
import type { Store } from '../../store/store.ts';
import { latestAttempt, type Original, riskOfRepeating } from './advice.ts';
import { requireName, requireSchedule } from './lookup.ts';
import { findOriginal, likelyOriginals } from './original.ts';
import type { runRequest } from './requests.ts';

export interface RunOptions extends z.output<typeof runRequest> {
  by: string;
  /** Requests with one key are one run. */
  key?: string;
}

/** Asks for one run of a schedule, now. It takes the same path as any occurrence. */
export async function requestRun(store: Store, name: string, options: RunOptions): Promise<Occurrence> {
  const { by, key, newKey, fromStep, ignoreAfter, note } = options;
  const stray =
    options.for === undefined && (['newKey', 'fromStep', 'seen'] as const).find((field) => options[field]);
  if (stray) throw refuseFields([{ field: stray, message: 'applies only together with "for"' }]);
  const id = manualId(requireName(name), key ?? randomUUID());
  const recorded = async (): Promise<Occurrence | undefined> =>
    (await readRecords(store, [id], true))[0]?.occurrence;

  for (;;) {
    const schedule = await requireSchedule(store, name);
    const original = options.for === undefined ? undefined : await findOriginal(store, schedule, options.for);
    // Read this after the original. Otherwise a run with this same key could appear unnoticed among the original's
    // reruns.
    const existing = key === undefined ? undefined : await recorded();
    if (existing && existing.for !== original?.id) {
      throw new Refusal('conflict', `this Idempotency-Key was already used for a different request: ${id}`);
    }
    if (existing) return existing;
    const risk = original && riskOfRepeating(schedule, original, fromStep);
    if (risk) requireForce(original, risk, options);

    const origin = {
      requestedBy: by,
      scheduledFor: original?.scheduledFor,
      for: original?.id,
      idempotencyKey: newKey ? undefined : original?.id,
      fromStep,
      ignoreAfter: ignoreAfter || undefined,
      forced: risk || ignoreAfter ? (true as const) : undefined,
    };
    const run = {
      id,
      keyed: key !== undefined,
      schedule,
      origin,
      note,
      originals: original ? [original.id] : await likelyOriginals(store, schedule),
      resolves: original?.record?.trigger === 'schedule' ? original.scheduledFor : undefined,
    };
    const answer = await writeManualRun(store, run).catch(inDoubt(id));
    if (answer === 'overlap')
      throw new Refusal('conflict', `"${name}" is still running or about to run, and its overlap is "skip"`);
    if (answer === 'trimmed')
      throw new Refusal(
        'conflict',
        `this Idempotency-Key was already used, for ${id}, whose record has since been trimmed`,
      );
    if (answer !== 'stale') return (await recorded().catch(inDoubt(id)))!;
  }
}

/** Two people may confirm the same warning. The second person must be told of the first person's run. */
function requireForce(original: Original, risk: string, { force, seen }: RunOptions): void {
  if (!force)
    throw new Refusal(
      'conflict',
      `${risk}; running it again could do the work twice. To run it anyway, use force (--force in the CLI)`,
    );
  if (seen === undefined || seen === latestAttempt(original)) return;
  const who = original.reruns.at(-1)?.record?.requestedBy ?? 'somebody';
  throw new Refusal(
    'conflict',
    `${who} has run it by hand since you looked, as ${latestAttempt(original)}. Nothing was started; look at that run first`,
  );
}

/** When a reply is lost, the run may be on its way. Asking again blindly could run it twice. */
function inDoubt(id: string): (error: Error) => never {
  return (error) => {
    throw new Refusal(
      'unavailable',
      `${error.message}. The run may have been accepted: look for ${id} before asking again`,
    );
  };
}
