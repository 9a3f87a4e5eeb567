import type { Child } from 'hono/jsx';
import { examine } from '../../model/check.ts';
import { toIso } from '../../model/iso.ts';
import { describeFieldError, type FieldError, Refusal } from '../../model/refusal.ts';
import { DEFAULT_SOURCE } from '../../model/schedule.ts';
import { scheduleSchema } from '../../scheduler/definition.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { nextInstants, timingOf } from '../../timing/timing.ts';
import { Layout, type Markup } from '../parts/layout.tsx';
import { When } from '../parts/time.tsx';
import { schedulePath, type PageRequest } from '../page-request.ts';
import { inputFor, scheduleFrom, timingFrom, type Values, valuesOf } from './values.ts';

const METHODS = ['POST', 'GET', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];
const EXAMPLE_ACTION = 'type: sql\nconnection: "{{secret.DB}}"\nsql: VACUUM ANALYZE orders';

export async function scheduleForm(request: PageRequest): Promise<Markup> {
  if (!request.param)
    return (
      <Form
        request={request}
        values={{ timingKind: 'cron', timing: '0 9 * * MON-FRI', timezone: request.zone, kind: 'http' }}
      />
    );
  const schedule = await request.control.schedules.get(request.param);
  return <Form request={request} values={valuesOf(schedule)} source={schedule.source} />;
}

export async function saveSchedule(request: PageRequest): Promise<Markup | Response> {
  const { control, param, form, caller } = request;
  const values: Values = param ? { ...form, name: param } : form;
  try {
    // A new schedule overwrites none, and an edit overwrites only the revision that was shown.
    const expected = param ? Number(form.revision) : undefined;
    const { schedule } = await control.schedules.put(
      scheduleFrom(values),
      request.authorOf(caller),
      (revision) => revision === expected,
    );
    return request.goTo(schedulePath(schedule.name));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const clash = param
      ? 'someone else has changed or deleted this schedule since you opened it; open it again'
      : 'is taken by another schedule';
    const errors =
      error.errors.length > 0
        ? error.errors
        : [{ field: 'name', message: error.kind === 'precondition' ? clash : error.message }];
    request.context.status(400);
    return <Form request={request} values={values} errors={errors} />;
  }
}

/** The part of the form that follows the timing as it is typed. */
export function previewTiming(request: PageRequest, values: Values = request.query): Markup {
  const { data, problems } = examine(scheduleSchema, {
    name: 'preview',
    ...timingFrom(values),
    action: { type: 'handler', handler: 'none' },
  });
  if (!data) return <p class="error">{problems[0]!.message}</p>;
  const times = nextInstants(timingOf(data), request.now, 3);
  return (
    <>
      <strong>{describeSchedule(data)}</strong>
      <ol>
        {times.map((at) => (
          <li>
            <When at={toIso(at)} request={request} timezone={data.timezone} />
          </li>
        ))}
      </ol>
      {times.length === 0 && <p class="error">That is in the past, so it would never fire.</p>}
    </>
  );
}

function Form({
  request,
  values,
  errors = [],
  source,
}: {
  request: PageRequest;
  values: Values;
  errors?: FieldError[];
  source?: string;
}): Markup {
  const editing = request.param !== '';
  const title = editing ? `Edit ${request.param}` : 'New schedule';

  const field = (
    name: keyof Values,
    label: string,
    control: (attributes: object) => Child,
    hint?: string,
  ): Markup => {
    const own = errors.filter((error) => inputFor(error.field, values) === name);
    const text = own
      .map((error) => (name === 'action' || name === 'more' ? describeFieldError(error) : error.message))
      .join('; ');
    const described = text || hint ? `${name}-help` : undefined;
    return (
      <div class="field">
        <label for={name}>{label}</label>
        {control({
          id: name,
          name,
          'aria-invalid': text ? 'true' : undefined,
          'aria-describedby': described,
          autofocus: own[0] === errors[0] && own.length > 0,
        })}
        {described && (
          <small id={described} class={text ? 'error' : undefined}>
            {text || hint}
          </small>
        )}
      </div>
    );
  };
  const input = (name: keyof Values, label: string, more: object = {}, hint?: string): Markup =>
    field(name, label, (attributes) => <input {...attributes} {...more} value={values[name]} />, hint);
  const area = (name: keyof Values, label: string, placeholder: string, hint?: string): Markup =>
    field(
      name,
      label,
      (attributes) => (
        <textarea {...attributes} rows={3} spellcheck={false} placeholder={placeholder}>
          {values[name]}
        </textarea>
      ),
      hint,
    );
  const choice = (name: keyof Values, legend: string, options: Record<string, string>): Markup => (
    <fieldset class="choice">
      <legend>{legend}</legend>
      {Object.entries(options).map(([value, label]) => (
        <label>
          <input type="radio" name={name} value={value} checked={values[name] === value} /> {label}
        </label>
      ))}
    </fieldset>
  );

  return (
    <Layout request={request} title={title}>
      <form
        method="post"
        class="editor"
        id="editor"
        action={editing ? `${schedulePath(request.param)}/edit` : 'new'}
      >
        <h1>{title}</h1>
        {errors.length > 0 && (
          <p class="notice bad" role="alert">
            Nothing was saved. Correct what is marked below.
          </p>
        )}
        {source && source !== DEFAULT_SOURCE && (
          <p class="notice warn">
            This schedule comes from {source}. Applying that again will undo what you change here.
          </p>
        )}
        <input type="hidden" name="revision" value={values.revision} />
        <section class="card stack">
          <div class="pair">
            {input('name', 'Name', { readonly: editing, required: true, placeholder: 'nightly-invoices' })}
            {input('tags', 'Tags', { placeholder: 'billing eu' })}
          </div>
          {input('description', 'Description')}
        </section>
        <section class="card stack">
          {choice('timingKind', 'When', { cron: 'Cron expression', every: 'Interval', at: 'Once' })}
          <div class="pair">
            {input(
              'timing',
              'Timing',
              { required: true, class: 'code', autocomplete: 'off' },
              'Such as 30 2 * * *, or 15m, or 2027-01-05 09:00',
            )}
            {input('timezone', 'Time zone', { list: 'zones' })}
          </div>
          <datalist id="zones">
            {['UTC', ...Intl.supportedValuesOf('timeZone')].map((zone) => (
              <option value={zone} />
            ))}
          </datalist>
          <div id="preview" aria-live="polite">
            {previewTiming(request, values)}
          </div>
        </section>
        <section class="card stack">
          {choice('kind', 'Action', { http: 'HTTP request', command: 'Command', yaml: 'Any kind, as YAML' })}
          <div class="stack for-http">
            <div class="pair lopsided">
              {field('method', 'Method', (attributes) => (
                <select {...attributes}>
                  {METHODS.map((method) => (
                    <option selected={values.method === method}>{method}</option>
                  ))}
                </select>
              ))}
              {input('url', 'URL', {
                class: 'code',
                placeholder: 'https://billing.example/close?date={{scheduledDate}}',
              })}
            </div>
            {area('headers', 'Headers', 'Authorization: Bearer {{secret.BILLING}}', 'One on each line')}
            {area('body', 'Body', '')}
          </div>
          <div class="for-command">
            {area('command', 'Command', 'pg_dump app | gzip > /backups/app.gz', 'Run by bash, with pipefail')}
          </div>
          <div class="for-yaml">{area('action', 'Action as YAML', EXAMPLE_ACTION)}</div>
        </section>
        <section class="card">
          {area(
            'more',
            'Further fields, as YAML',
            'timeout: 10m\njitter: 30s',
            'timeout, startWithin, overlap, recovery, limit, after, jitter, pool, startAt, endAt, enabled, classify, alerts, retention',
          )}
        </section>
        <p class="actions">
          <button class="primary">{editing ? 'Save' : 'Create'}</button>
          <a class="button" href={editing ? schedulePath(request.param) : './'}>
            Go back
          </a>
        </p>
      </form>
    </Layout>
  );
}
