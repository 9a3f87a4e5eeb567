import { z } from 'zod';
import { notStarted } from '../model/failure.ts';
import { name, timeoutField, uniqueNames } from '../model/fields.ts';
import { toIso } from '../model/iso.ts';
import type { Ending, StepRecord } from '../model/occurrence.ts';
import { misconfigured } from './action-error.ts';
import type { ActionKind, Perform } from './kind.ts';
import type { Run } from './run.ts';
import { stopped } from './stop.ts';

const MOST_STEPS = 50;

interface Step {
  name: string;
  action: unknown;
  timeout?: string;
}

type StepsSchema<Single extends z.ZodType> = z.ZodObject<
  {
    type: z.ZodLiteral<'steps'>;
    steps: z.ZodArray<
      z.ZodObject<{ name: z.ZodString; action: Single; timeout: z.ZodOptional<z.ZodString> }, z.core.$strict>
    >;
  },
  z.core.$strict
>;

/** The kind that runs others in order. `single` is the schema of one step's action. */
export function stepsOf<Single extends z.ZodType>(single: Single): ActionKind<StepsSchema<Single>> {
  const step = z.strictObject({ name, action: single, timeout: timeoutField.optional() });
  return {
    schema: z.strictObject({
      type: z.literal('steps'),
      steps: z
        .array(step)
        .min(1)
        .max(MOST_STEPS)
        .superRefine(uniqueNames as never),
    }),
    defaultTimeout: '24h',
    open: (_, perform) =>
      Promise.resolve({ run: ({ steps }, run) => runSteps(steps as Step[], run, perform) }),
  };
}

/** Stops at the first step that does not succeed. Nothing resumes by itself. */
async function runSteps(all: Step[], run: Run, perform: Perform): Promise<Ending> {
  const { fromStep } = run.options;
  const first = fromStep === undefined ? 0 : all.findIndex((step) => step.name === fromStep);
  if (first < 0) throw misconfigured(`there is no step named "${fromStep}" to begin at`);
  const steps = all.slice(first);
  const done: StepRecord[] = [];
  for (const [index, step] of steps.entries()) {
    const record = await runStep(step, run, done, perform);
    done.push(record);
    if (!record.failure) continue;
    const unreached = notStarted('earlier_step', `the step "${step.name}" did not succeed`);
    return {
      outcome: record.outcome as Ending['outcome'],
      failure: {
        ...record.failure,
        effect: index > 0 ? 'possible' : record.failure.effect,
        reason: `step "${step.name}": ${record.failure.reason}`,
      },
      steps: [
        ...done,
        ...steps
          .slice(index + 1)
          .map(({ name }): StepRecord => ({ name, outcome: 'skipped', failure: unreached })),
      ],
    };
  }
  return { outcome: 'succeeded', steps: done };
}

async function runStep(
  { name, action, timeout }: Step,
  whole: Run,
  done: StepRecord[],
  perform: Perform,
): Promise<StepRecord> {
  const run = whole.step(name, action);
  const startedAt = toIso(whole.options.now());
  whole.report = () => ({
    steps: [...done, { name, outcome: 'running', startedAt, output: run.progress().output }],
  });
  // If this process dies, a rerun must know which steps are done.
  if (done.length > 0) await whole.options.checkpoint?.();
  if (whole.stop.cause) return { name, ...stopped(whole.stop.cause, 'none', 'it did not start') };
  const start = (): Promise<Ending> => perform(action as never, run);
  const { retryAfter: _, ...ending } = await (timeout ? run.within(timeout, start) : start());
  whole.fill.secrets.splice(0, Infinity, ...run.hidden());
  whole.lingering = run.lingering;
  return { name, ...ending, startedAt, finishedAt: toIso(whole.options.now()) };
}
