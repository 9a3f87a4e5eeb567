import { CLASSES, type Effect, EFFECTS, type FailureClass } from '../../model/failure.ts';
import { type Bearing, bearingOf } from '../../model/health.ts';
import { toIso } from '../../model/iso.ts';
import { instantOf, scheduleOf } from '../../model/occurrence-id.ts';
import {
  type Ending,
  type Note,
  type Occurrence,
  type Outcome,
  type Progress,
  type Result,
  type StepRecord,
  type Trigger,
  TRIGGERS,
  UNFINISHED,
  UNSUCCESSFUL,
} from '../../model/occurrence.ts';
import type { TimingFields } from '../../model/schedule.ts';

/*
 * A record is one line of fields separated by tabs:
 *
 *   kind        trigger/outcome, then /class/effect if it has a failure; also names its index
 *   at          what it is sorted by: its instant, a stretch's last instant, or when a manual run was asked for
 *   count       0 past 10,000
 *   revision
 *   claim       instance:sequence; on a pending record, the store's epoch
 *   startedAt, finishedAt
 *   tags        separated by commas
 *   origin, detail, note, output    JSON or empty; Lua never looks inside
 */

/** What is known of an occurrence before it ends, beyond its id. */
export interface Origin {
  requestedBy?: string;
  scheduledFor?: number;
  for?: string;
  idempotencyKey?: string;
  fromStep?: string;
  /** Of a lost stretch, so that it can be split when one of its true outcomes turns up. */
  timing?: TimingFields;
}

interface Detail {
  code?: string;
  reason?: string;
  result?: Result;
  steps?: StepRecord[];
}

/** Text, or each step's name and text. Apart from the detail, so that lists can leave it out. */
type Output = string | [step: string, text: string][];

export interface EncodedEnding {
  kind: string;
  bearing: Bearing;
  detail?: string;
  output?: string;
}

export interface StoredRecord {
  occurrence: Occurrence;
  at: number;
  tags: string[];
  origin: Origin;
}

export interface Kind {
  trigger: Trigger;
  outcome: Outcome;
  class?: FailureClass;
  effect?: Effect;
  name: string;
}

export const KINDS: Kind[] = TRIGGERS.flatMap((trigger): Kind[] => [
  ...[...UNFINISHED, 'succeeded' as const].map((outcome) => ({
    trigger,
    outcome,
    name: `${trigger}/${outcome}`,
  })),
  ...UNSUCCESSFUL.flatMap((outcome) =>
    CLASSES.flatMap((failureClass) =>
      EFFECTS.map((effect) => ({
        trigger,
        outcome,
        class: failureClass,
        effect,
        name: `${trigger}/${outcome}/${failureClass}/${effect}`,
      })),
    ),
  ),
]);

const KINDS_BY_NAME = new Map(KINDS.map((kind) => [kind.name, kind]));

export function encodeEnding(ending: Ending): EncodedEnding {
  const { outcome, failure, result } = ending;
  const { detail, output } = encodeProgress(
    ending,
    failure || result ? { code: failure?.code, reason: failure?.reason, result } : undefined,
  );
  return {
    kind: failure ? `${outcome}/${failure.class}/${failure.effect}` : outcome,
    bearing: bearingOf(ending),
    detail,
    output,
  };
}

export function encodeProgress(
  { output, steps }: Progress,
  detail?: Detail,
): Pick<EncodedEnding, 'detail' | 'output'> {
  if (!steps)
    return { detail: detail && JSON.stringify(detail), output: output ? JSON.stringify(output) : undefined };
  const outputs: Output = steps.flatMap((step) =>
    step.output ? [[step.name, step.output] as [string, string]] : [],
  );
  return {
    detail: JSON.stringify({ ...detail, steps: steps.map((step) => ({ ...step, output: undefined })) }),
    output: outputs.length > 0 ? JSON.stringify(outputs) : undefined,
  };
}

/** A line that cannot be read becomes a `lost` record: it is neither hidden nor a reason for a page to fail. */
export function decodeRecord(id: string, line: string): StoredRecord {
  try {
    return decode(id, line);
  } catch {
    const at = instantOf(id) ?? 0;
    const occurrence: Occurrence = {
      id,
      schedule: scheduleOf(id),
      revision: 0,
      trigger: at ? 'schedule' : 'manual',
      count: 1,
      scheduledFor: toIso(at),
      outcome: 'lost',
      failure: {
        class: 'unknown',
        code: 'corrupt',
        effect: 'possible',
        reason: 'its stored record cannot be read',
      },
    };
    return { occurrence, at, tags: [], origin: {} };
  }
}

function decode(id: string, line: string): StoredRecord {
  const [kindName, atText, count, revision, claim, startedAt, finishedAt, tags, ...json] = line.split('\t');
  const [origin = {}, detail = {}, note, output] = json.map((text): unknown =>
    text ? JSON.parse(text) : undefined,
  ) as [Origin?, Detail?, Note?, Output?];
  const kind = KINDS_BY_NAME.get(kindName!)!;
  const at = Number(atText);
  const occurrence: Occurrence = {
    id,
    schedule: scheduleOf(id),
    revision: Number(revision),
    trigger: kind.trigger,
    count: Number(count) || null,
    scheduledFor: toIso(instantOf(id) ?? origin.scheduledFor ?? at),
    through: count === '1' ? undefined : toIso(at),
    startedAt: startedAt ? toIso(Number(startedAt)) : undefined,
    finishedAt: finishedAt ? toIso(Number(finishedAt)) : undefined,
    instance: claim!.includes(':') ? claim!.split(':')[0] : undefined,
    outcome: kind.outcome,
    failure: kind.class && {
      class: kind.class,
      code: detail.code!,
      effect: kind.effect!,
      reason: detail.reason!,
    },
    result: detail.result,
    requestedBy: origin.requestedBy,
    requestedAt: kind.trigger === 'manual' ? toIso(at) : undefined,
    for: origin.for,
    idempotencyKey: origin.idempotencyKey,
    fromStep: origin.fromStep,
    note,
    steps: detail.steps?.map((step) => ({
      ...step,
      output: Array.isArray(output) ? output.find(([name]) => name === step.name)?.[1] : undefined,
    })),
    output: Array.isArray(output) ? output.map(([name, text]) => `==> ${name}\n${text}`).join('\n') : output,
  };
  return { occurrence, at, tags: tags ? tags.split(',') : [], origin };
}

/** An instant as it begins an index member. */
export function stamp(instant: number): string {
  return String(Math.max(instant, 0)).padStart(13, '0');
}
