import { z } from 'zod';
import { needsResolving, SEVERITIES, severityOf } from '../../model/health.ts';
import { instantOf } from '../../model/occurrence-id.ts';
import {
  buildOccurrence,
  type Ending,
  type Note,
  type Occurrence,
  type Progress,
  type Resolution,
  type Result,
  type RunOrigin,
  type StepRecord,
} from '../../model/occurrence.ts';
import type { TimingFields } from '../../model/schedule.ts';
import { CORRUPT } from '../../model/verdicts.ts';
import { categoryOf } from './category.ts';
import { RECORD } from './lines.ts';

/** What is known of an occurrence before it ends, beyond its id. */
export interface Origin extends RunOrigin {
  /** For a lost stretch: its timing, so that the stretch can be split when a true outcome arrives. */
  timing?: TimingFields;
  /** For a catch-up's run: when the catch-up started. A pause that begins later stops the run. */
  plannedAt?: number;
  /** Of a manual run: it does not wait for the schedules in `after`. */
  ignoreAfter?: true;
}

interface Detail {
  code?: string;
  reason?: string;
  result?: Result;
}

/** Text, or each step's name and text. It is stored apart from the detail, so that lists can leave it out. */
type Output = string | [step: string, text: string][];

export interface StoredRecord {
  occurrence: Occurrence;
  at: number;
  tags: string[];
  origin: Origin;
  /** Of a manual run: the instant of the occurrence that its success resolves. */
  resolves?: number;
}

/** An ending as scripts take it: the fields of a record's line that it sets, and what follows from it. */
export const encodedEnding = z.object({
  outcome: z.string(),
  failure: z.string().optional(),
  detail: z.string().optional(),
  steps: z.string().optional(),
  output: z.string().optional(),
  severity: z.enum(SEVERITIES),
  /** This ending leaves a scheduled occurrence unresolved. */
  needsResolving: z.literal(true).optional(),
  tellOutput: z.boolean().optional(),
});

type EncodedEnding = z.infer<typeof encodedEnding>;

export function encodeEnding(ending: Ending, tellOutput?: boolean): EncodedEnding {
  const { outcome, failure, result } = ending;
  const detail: Detail | undefined = (failure ?? result) && {
    code: failure?.code,
    reason: failure?.reason,
    result,
  };
  const { steps, output } = encodeProgress(ending);
  return {
    outcome,
    failure: failure && `${failure.class}/${failure.effect}`,
    detail: detail && JSON.stringify(detail),
    steps,
    output,
    severity: severityOf(ending),
    needsResolving: (failure && needsResolving(ending)) || undefined,
    tellOutput,
  };
}

export function encodeProgress({ output, steps }: Progress): Pick<EncodedEnding, 'steps' | 'output'> {
  if (!steps) return { steps: undefined, output: output ? JSON.stringify(output) : undefined };
  const outputs: Output = steps.flatMap((step) =>
    step.output ? [[step.name, step.output] as [string, string]] : [],
  );
  return {
    steps: JSON.stringify(steps.map((step) => ({ ...step, output: undefined }))),
    output: outputs.length > 0 ? JSON.stringify(outputs) : undefined,
  };
}

/** An unreadable line becomes a `lost` record, so that it stays visible and does not make a whole page fail. */
export function decodeRecord(id: string, line: string): StoredRecord {
  try {
    return decode(id, line);
  } catch {
    const at = instantOf(id) ?? 0;
    const occurrence = buildOccurrence(
      { id, revision: 0, from: at, at, count: 1, origin: at ? undefined : {} },
      CORRUPT,
    );
    return { occurrence, at, tags: [], origin: {} };
  }
}

function decode(id: string, line: string): StoredRecord {
  const fields = RECORD.parse(line)!;
  const { at, claim, tags } = fields;
  const category = categoryOf(fields)!;
  const origin = fromJson<Origin>(fields.origin) ?? {};
  const { code, reason, result } = fromJson<Detail>(fields.detail) ?? {};
  const failure = category.class && {
    class: category.class,
    code: code!,
    effect: category.effect!,
    reason: reason!,
  };
  const unresolved = fields.count === 0 && fields.unresolved > 0 ? null : fields.unresolved;
  const output = fromJson<Output>(fields.output);
  const occurrence = buildOccurrence(
    {
      id,
      revision: fields.revision,
      from: instantOf(id) ?? origin.scheduledFor ?? at,
      at,
      count: fields.count || null,
      origin: category.trigger === 'manual' ? origin : undefined,
      startedAt: fields.startedAt || undefined,
      finishedAt: fields.finishedAt || undefined,
      instance: claim.includes(':') ? claim.split(':')[0] : undefined,
      note: fromJson<Note>(fields.note),
      unresolved: failure && category.trigger === 'schedule' ? unresolved : undefined,
      resolution: failure && fromJson<Resolution>(fields.resolution),
    },
    {
      outcome: category.outcome,
      failure,
      result,
      steps: fromJson<StepRecord[]>(fields.steps)?.map((step) => ({
        ...step,
        // A step that was still running when its occurrence was closed gets the occurrence's ending.
        ...(step.outcome === 'running' && failure && { outcome: category.outcome, failure }),
        output: Array.isArray(output) ? output.find(([name]) => name === step.name)?.[1] : undefined,
      })),
      output: Array.isArray(output)
        ? output.map(([name, text]) => `==> ${name}\n${text}`).join('\n')
        : output,
    },
  );
  return {
    occurrence,
    at,
    tags: tags ? tags.split(',') : [],
    origin,
    resolves: fields.resolves || undefined,
  };
}

function fromJson<Value>(text: string): Value | undefined {
  return text ? (JSON.parse(text) as Value) : undefined;
}
