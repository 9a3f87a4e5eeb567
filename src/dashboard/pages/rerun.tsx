import { instantOf } from '../../model/occurrence-id.ts';
import { Refusal } from '../../model/refusal.ts';
import { listOf } from '../../model/schedule.ts';
import { adviceInWords } from '../../model/words.ts';
import { formatIn } from '../../timing/instant.ts';
import { occurrencePath, schedulePath, type PageRequest } from '../page-request.ts';
import { RunKey } from '../parts/buttons.tsx';
import { Field, Hidden } from '../parts/fields.tsx';
import { Layout, type Markup } from '../parts/layout.tsx';

/** Asks before running an occurrence by hand, and states the risk that the server itself sees. */
export async function rerunPage(request: PageRequest): Promise<Markup> {
  const { control, param: id } = request;
  const occurrence = await control.occurrences.get(id);
  const { name, timezone, after } = await control.schedules.get(occurrence.schedule);
  const { advice } = await control.occurrences.reruns(id);
  if (!advice) throw new Refusal('conflict', `${occurrence.id} is still ${occurrence.outcome}`);
  const { for: original, fromStep, risk, seen } = advice;

  return (
    <Layout request={request} title={`Run ${name} by hand`}>
      <form method="post" action={`${schedulePath(name)}/run`} class="card stack narrow">
        <h1>
          Run {name} for {formatIn(timezone, instantOf(id) ?? Date.parse(occurrence.scheduledFor))} {timezone}
          ?
        </h1>
        <p class={`notice ${risk ? 'bad' : 'good'}`}>{adviceInWords(advice)}</p>
        <p>
          It runs now
          {fromStep && (
            <>
              , from the step <strong>{fromStep}</strong>
            </>
          )}
          , with the date and the <code>Idempotency-Key</code> of the original.
        </p>
        <Hidden values={{ for: original, fromStep, seen }} />
        <RunKey />
        <Field request={request} name="note" label="Why" input={{ maxlength: 1000 }} />
        {listOf(after).length > 0 && (
          <label class="check">
            <input type="checkbox" name="ignoreAfter" autocomplete="off" /> Do not wait for{' '}
            {listOf(after).join(', ')} to succeed
          </label>
        )}
        {risk && (
          <label class="check">
            <input type="checkbox" name="force" required autocomplete="off" /> I have checked, and want to run
            it all the same
          </label>
        )}
        <p class="actions">
          <button class={risk ? 'danger' : 'primary'}>Run it</button>
          <a class="button" href={occurrencePath(occurrence.id)}>
            Go back
          </a>
        </p>
      </form>
    </Layout>
  );
}
