import { check } from '../../model/check.ts';
import { describeFieldError, type FieldError, Refusal } from '../../model/refusal.ts';
import { definitionIn, TIMINGS } from '../../model/schedule.ts';
import { timingInWords } from '../../model/words.ts';
import { timingSchema } from '../../scheduler/timing-fields.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { inZone } from '../../timing/instant.ts';
import { closedBefore, closedInWords } from '../../timing/preview.ts';
import type { PageRequest } from '../page-request.ts';
import type { Markup } from '../parts/layout.tsx';
import { When } from '../parts/time.tsx';
import { yaml } from './text.ts';
import { actionFrom, scheduleFrom, timingFrom, type Values } from './values.ts';

const COUNT = 4;

/** The part of the form that follows the timing as it is typed. */
export async function previewTiming(request: PageRequest, values: Values = request.form): Promise<Markup> {
  try {
    const fields = check(timingSchema, timingFrom(values));
    if (!fields.enabled) return <p class="error">It is not enabled, so it does not fire.</p>;
    const preview = await request.control.preview({ ...fields, count: COUNT });
    const closed = closedBefore(preview, fields.timezone);
    return (
      <>
        <strong>{describeSchedule(fields)}</strong>
        <ol>
          {preview.times.map((at, index) => (
            <li>
              <When at={at} request={request} timezone={fields.timezone} />
              {closed[index]!.map((day) => (
                <div class="quiet">{closedInWords(day)}</div>
              ))}
            </li>
          ))}
        </ol>
        {(await warningsOf(request, values)).map((warning) => (
          <p class="error">If you save this: {warning}</p>
        ))}
        {preview.through && (
          <p class="quiet">Its calendar ends on {preview.through}. Later occurrences would be missed.</p>
        )}
        {preview.times.length === 0 && <p class="error">That is in the past, so it would never fire.</p>}
      </>
    );
  } catch (error) {
    const first = error instanceof Refusal ? error.errors[0] : undefined;
    if (!first) throw error;
    return (
      <p class="error">
        {(TIMINGS as readonly string[]).includes(first.field) ? first.message : describeFieldError(first)}
      </p>
    );
  }
}

/** Warns if an edit would skip or miss a period. Other mistakes in the form are reported when it is saved. */
async function warningsOf({ control, caller }: PageRequest, values: Values): Promise<string[]> {
  if (!values.revision) return [];
  try {
    const stored = await control.schedules.get(values.name ?? '');
    const [{ source, timezone }, edited] = [stored, definitionIn(scheduleFrom(values, stored))];
    const { timings } = await control.schedules.apply({ schedules: [edited], source, dryRun: true }, caller);
    return Object.values(timings).flatMap((timing) => timingInWords(timing, inZone(timezone)).slice(1));
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

/** The action's inputs as YAML, to fill the YAML view. The reply is 204 if an input cannot be read. */
export function previewAction({ form, context }: PageRequest): Response {
  const errors: FieldError[] = [];
  const action = actionFrom(form, errors);
  return errors.length > 0 ? context.body(null, 204) : context.text(yaml.show(action as never, 'UTC'));
}
