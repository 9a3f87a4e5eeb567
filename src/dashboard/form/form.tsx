import type { Child } from 'hono/jsx';
import type { Refusal } from '../../model/refusal.ts';
import { DEFAULT_SOURCE } from '../../model/schedule.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { ZONE_NAMES } from '../../timing/zone.ts';
import { type PageRequest, schedulePath } from '../page-request.ts';
import { Field, Hidden } from '../parts/fields.tsx';
import { asSentence, Layout, type Markup } from '../parts/layout.tsx';
import { type Input, type InputName, INPUTS } from './inputs.ts';
import { previewTiming } from './preview.tsx';
import type { Values } from './values.ts';

interface FormProps {
  request: PageRequest;
  values: Values;
  /** The schedule that is being edited. */
  stored?: ScheduleView;
  /** Its errors name the form's inputs, not the schedule's fields. */
  refusal?: Refusal;
  conflict?: Child;
}

const TIMING_KINDS = { cron: 'On a cron expression', every: 'At an interval', at: 'Once' };
const KINDS = { http: 'HTTP request', command: 'Command', sql: 'SQL', yaml: 'Any kind, as YAML' };

export async function Form({ request, values, stored, refusal, conflict }: FormProps): Promise<Markup> {
  const editing = request.param !== '';
  const title = editing ? `Edit ${request.param}` : 'New schedule';

  /** The style sheet hides an input by its `when` classes. */
  const input = (name: InputName, attributes?: object): Markup => {
    const { label, hint, placeholder, choices, unset, notation, when = {} }: Input = INPUTS[name];
    return (
      <Field
        request={{ form: values, query: {}, refusal }}
        {...{ name, label, hint, choices, unset }}
        class={Object.values(when)
          .map((value) => `when-${value}`)
          .join(' ')}
        lines={notation?.lines}
        input={{ placeholder, spellcheck: name === 'description', ...attributes }}
      />
    );
  };
  const pairs = (...names: InputName[]): Markup => <div class="pair">{names.map((name) => input(name))}</div>;
  const choice = (name: string, legend: string, options: Record<string, string>): Markup => (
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
        {conflict}
        {refusal && <Refused refusal={refusal} />}
        {stored && <Warnings stored={stored} revision={values.revision} />}
        {editing && <Hidden values={{ revision: values.revision, source: values.source }} />}
        <section class="card stack">
          <div class="pair">
            {input('name', { readonly: editing, required: true })}
            {input('tags')}
          </div>
          {input('description')}
          {!editing && input('source', { placeholder: DEFAULT_SOURCE })}
        </section>
        <section class="card stack">
          {choice('timingKind', 'When', TIMING_KINDS)}
          <div class="pair">
            {input('cron', { class: 'code', autocomplete: 'off' })}
            {input('every')}
            {input('at')}
            {input('timezone', { list: 'zones' })}
          </div>
          {pairs('startAt', 'endAt', 'calendar', 'roll', 'businessDay', 'enabled')}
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
          {choice('kind', 'Action', KINDS)}
          <p id="yaml-left-out" class="notice warn" role="status" hidden>
            Only the inputs that you see are saved. What you wrote as YAML is left out.
          </p>
          <div class="pair lopsided when-http">
            {input('method')}
            {input('url', { class: 'code' })}
          </div>
          {input('headers')}
          <div class="stack when-http">
            {pairs('json', 'body', 'authType', 'token', 'username', 'password')}
            <div class="when-oauth2">
              {pairs('tokenUrl', 'scope', 'clientId', 'clientSecret', 'clientAuth')}
            </div>
            {pairs('signingSecret', 'completion')}
          </div>
          <div class="stack when-command">
            {input('command')}
            {pairs('cwd', 'user')}
            {input('env')}
          </div>
          {input('connection')}
          {input('sql')}
          {input('params')}
          {input('action', { rows: 10 })}
        </section>
        <section class="card stack">
          <h2>Starting and waiting</h2>
          {pairs('timeout', 'startWithin', 'overlap', 'recovery', 'limit', 'after', 'jitter', 'pool')}
        </section>
        <section class="card stack">
          <h2>Alerts and history</h2>
          {pairs('mail', 'slack', 'pagerduty', 'webhook', 'age', 'count')}
        </section>
        <section class="card">{input('more')}</section>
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

function Refused({ refusal: { kind, message, errors } }: { refusal: Refusal }): Markup {
  // When Redis's reply is lost, the change may have been written.
  const outcome = kind === 'unavailable' ? 'It may not have been saved.' : 'Nothing was saved.';
  return (
    <p class="notice bad" role="alert">
      {outcome} {errors.length > 0 ? 'Correct what is marked below.' : asSentence(message)}
    </p>
  );
}

function Warnings({ stored, revision }: { stored: ScheduleView; revision: string | undefined }): Markup {
  return (
    <>
      {stored.source !== DEFAULT_SOURCE && (
        <p class="notice warn">
          This schedule comes from {stored.source}. Applying that again will undo what you change here.
        </p>
      )}
      {revision !== String(stored.revision) && (
        <p class="notice warn">
          This schedule has changed since you first opened this page. Saving will show you the differences
          first.
        </p>
      )}
    </>
  );
}
