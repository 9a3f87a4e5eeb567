import { stripVTControlCharacters } from 'node:util';
import type { StepRecord } from '../../model/occurrence.ts';
import { durationOf, roughly } from '../../model/words.ts';
import type { Markup } from './layout.tsx';
import { Badge } from './state.tsx';

export function Output({ text }: { text: string }): Markup {
  // Colours and other control sequences are for terminals.
  return (
    <pre class="output" tabindex={0}>
      <span>{stripVTControlCharacters(text)}</span>
    </pre>
  );
}

export function Step({ step }: { step: StepRecord }): Markup {
  const duration = durationOf(step);
  return (
    <section class="card" id={`step-${step.name}`}>
      <h2>
        Step {step.name} <Badge state={step.outcome} />{' '}
        {duration !== undefined && <small>{roughly(duration)}</small>}
      </h2>
      {step.failure && (
        <p>
          {step.failure.reason} <span class="quiet">(effect {step.failure.effect})</span>
        </p>
      )}
      {step.output && <Output text={step.output} />}
    </section>
  );
}
