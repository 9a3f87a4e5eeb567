import type { Child } from 'hono/jsx';
import { ROLLS } from '../../model/calendar.ts';
import { describeFieldError, type FieldError, Refusal } from '../../model/refusal.ts';
import { DEFAULT_SOURCE } from '../../model/schedule.ts';
import { ZONE_NAMES } from '../../timing/zone.ts';
import { Layout, type Markup } from '../parts/layout.tsx';
import { schedulePath, type PageRequest } from '../page-request.ts';
import { previewTiming } from './preview.tsx';
import { inputFor, scheduleFrom, type Values, valuesOf } from './values.ts';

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

async function Form({
  request,
  values,
  errors = [],
  source,
}: {
  request: PageRequest;
  values: Values;
  errors?: FieldError[];
  source?: string;
}): Promise<Markup> {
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
  const select = (name: keyof Values, label: string, options: readonly string[]): Markup =>
    field(name, label, (attributes) => (
      <select {...attributes}>
        {options.map((option) => (
          <option selected={values[name] === option}>{option}</option>
        ))}
      </select>
    ));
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
        <section class="card stack" id="when">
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
          <div class="pair">
            {input('startAt', 'Starts', {}, 'In that time zone. An interval counts from here')}
            {input('endAt', 'Ends', {}, 'In that time zone')}
          </div>
          {input(
            'calendar',
            'Calendar',
            {},
            "Such as weekdays, gb-eng, target, us-federal, nyse, or one's own",
          )}
          <div class="pair">
            {select('roll', 'On a closed day', ROLLS)}
            {input('businessDay', 'Business day of the month', {}, 'Such as 3, or -1 for the last')}
          </div>
          <datalist id="zones">
            {ZONE_NAMES.map((zone) => (
              <option value={zone} />
            ))}
          </datalist>
          <div id="preview" aria-live="polite">
            {await previewTiming(request, values)}
          </div>
        </section>
        <section class="card stack">
          {choice('kind', 'Action', { http: 'HTTP request', command: 'Command', yaml: 'Any kind, as YAML' })}
          <div class="stack for-http">
            <div class="pair lopsided">
              {select('method', 'Method', METHODS)}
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
            'timeout, startWithin, overlap, recovery, limit, after, jitter, pool, enabled, classify, alerts, retention',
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
