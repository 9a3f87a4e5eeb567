import { hash, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { Capture } from '../../actions/capture.ts';
import { credentialsIn } from '../../actions/credentials.ts';
import { mask } from '../../actions/mask.ts';
import { check } from '../../model/check.ts';
import { CLASSES, EFFECTS } from '../../model/failure.ts';
import { word } from '../../model/fields.ts';
import { LIMITS } from '../../model/limits.ts';
import { isOccurrenceId, scheduleOf } from '../../model/occurrence-id.ts';
import type { Ending, Outcome } from '../../model/occurrence.ts';
import { Refusal } from '../../model/refusal.ts';
import { readCallback, reportScript } from '../../store/firing/callbacks.ts';
import { decodeRecord, encodeEnding, encodeProgress } from '../../store/format/record.ts';
import { loadSchedules } from '../../store/schedules/load.ts';
import type { Store } from '../../store/store.ts';
import type { Announcer } from '../announcer.ts';

export const reportRequest = z.strictObject({
  outcome: word(['succeeded', 'failed', 'running']).describe('running reports progress'),
  reason: z.string().nullish().describe('Why it failed. Its first 1,000 characters are kept'),
  class: word(CLASSES).default('unknown'),
  effect: word(EFFECTS).default('possible').describe('none only if nothing can have taken effect'),
  output: z.string().nullish().describe('Replaces what was reported before'),
});

export interface ReportReply {
  /** As it is recorded now. An earlier ending stands. */
  outcome: Outcome;
  /** Somebody has asked for the work to be stopped. */
  cancel: boolean;
}

/** Takes a receiver's report. `readInput` is called only if the report has the right token. */
export async function takeReport(
  store: Store,
  announcer: Announcer,
  { id, token }: { id: string; token: string },
  readInput: () => Promise<unknown>,
): Promise<ReportReply> {
  const callback = isOccurrenceId(id) ? await readCallback(store, id) : undefined;
  const isProven =
    callback && timingSafeEqual(hash('sha256', token, 'buffer'), Buffer.from(callback.tokenHash, 'hex'));
  const unknown = new Refusal(
    'unauthorized',
    'this is not the callback URL of any occurrence that cronce has a record of',
  );
  if (!isProven) throw unknown;

  const report = check(reportRequest, await readInput());
  const definition = (await loadSchedules(store, [scheduleOf(id)])).entries[0]!.row?.definition;
  const hidden = [token, ...credentialsIn(definition?.action).filter(({ length }) => length > 5)];
  const capture = new Capture();
  capture.write(Buffer.from(report.output ?? ''));
  const output = capture.text(hidden) || undefined;

  // A long reason is cut short, since refusing the report would lose the ending.
  const reason = mask(report.reason ?? '', hidden).slice(0, LIMITS.shortText);
  const ending = endingOf(report, reason, callback.cancelledBy);
  const tellOutput = (output !== undefined && definition?.alerts?.output) || undefined;
  const found = await store.run(reportScript, {
    id,
    ending: ending && encodeEnding({ ...ending, output }, tellOutput),
    output: encodeProgress({ output }).output,
  });
  if (!found) throw unknown;
  const { occurrence } = decodeRecord(id, found[1]);
  if (found[0] === 1) announcer.announce(occurrence);
  return { outcome: occurrence.outcome, cancel: callback.cancelledBy !== undefined };
}

function endingOf(
  report: z.output<typeof reportRequest>,
  reason: string,
  cancelledBy?: string,
): Ending | undefined {
  const { outcome, effect } = report;
  if (outcome !== 'failed') return outcome === 'succeeded' ? { outcome } : undefined;
  if (cancelledBy === undefined)
    return {
      outcome,
      failure: {
        class: report.class,
        code: 'reported',
        effect,
        reason: reason || 'its receiver reported a failure',
      },
    };
  const why = `cancelled by ${cancelledBy}${reason && `: ${reason}`}`;
  return { outcome: 'cancelled', failure: { class: 'transient', code: 'cancelled', effect, reason: why } };
}
