import { ROLLS } from '../../model/calendar.ts';
import { OVERLAPS, RECOVERIES } from '../../model/schedule.ts';
import * as text from './text.ts';

/** One input of the schedule form. To give a field an input, add it here, and place it in `form.tsx`. */
export interface Input {
  /** The path of the input's field in a schedule. The default is the input's name. */
  path?: string;
  label: string;
  notation?: text.Notation;
  hint?: string;
  placeholder?: string;
  choices?: readonly string[];
  /** The label of the choice that leaves the field out. */
  unset?: string;
  /** The input is used only while the named inputs have these values. Otherwise it is hidden. */
  when?: Record<string, string>;
}

const METHODS = ['POST', 'GET', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];

function inputsOf<Name extends string>(
  parent: string,
  when: Input['when'],
  inputs: Record<Name, Input>,
): Record<Name, Input> {
  const entries = Object.entries<Input>(inputs).map(([name, input]) => [
    name,
    { ...input, path: `${parent}.${input.path ?? name}`, when },
  ]);
  return Object.fromEntries(entries) as Record<Name, Input>;
}

const auth = (authType: string): Input['when'] => ({ kind: 'http', authType });

export const TIMING_INPUTS = {
  cron: { label: 'Cron expression', hint: 'Such as 30 2 * * *', when: { timingKind: 'cron' } },
  every: { label: 'Interval', hint: 'Such as 15m, or 1mo with a start', when: { timingKind: 'every' } },
  at: {
    label: 'Date and time',
    hint: 'Such as 2027-01-05 09:00',
    notation: text.localInstant(),
    when: { timingKind: 'at' },
  },
  timezone: { label: 'Time zone' },
  startAt: {
    label: 'Starts',
    notation: text.localInstant(),
    hint: 'In that time zone. An interval counts from here',
  },
  endAt: { label: 'Ends', notation: text.localInstant('end'), hint: 'In that time zone' },
  calendar: {
    label: 'Calendar',
    notation: text.names,
    hint: 'Such as weekdays, gb-eng, target, us-federal, nyse, or your own',
  },
  roll: { label: 'On a closed day', choices: ROLLS.slice(1), unset: 'skip' },
  businessDay: {
    label: 'Business day of the month',
    notation: text.numbers,
    hint: 'Such as 3, or -1 for the last',
  },
  enabled: { label: 'Enabled', notation: text.yesOrNo, choices: ['no'], unset: 'yes' },
} satisfies Record<string, Input>;

export const ACTION_INPUTS = {
  ...inputsOf(
    'action',
    { kind: 'http' },
    {
      method: { label: 'Method', choices: METHODS },
      url: { label: 'URL', placeholder: 'https://billing.example/close?date={{scheduledDate}}' },
      headers: {
        label: 'Headers',
        notation: text.headers,
        placeholder: 'X-Team: billing',
        hint: 'One on each line',
      },
      json: { label: 'Body as JSON', notation: text.json, placeholder: '{ "day": "{{scheduledDate}}" }' },
      body: { label: 'Body as text', notation: text.paragraph },
      authType: {
        path: 'auth.type',
        label: 'Authentication',
        choices: ['basic', 'bearer', 'oauth2'],
        unset: 'none',
      },
      signingSecret: { label: 'Signing secret', placeholder: '{{secret.SIGNING}}' },
      completion: { label: 'It is finished by', choices: ['callback'], unset: 'the response' },
    },
  ),
  ...inputsOf('action.auth', auth('basic'), {
    username: { label: 'User' },
    password: { label: 'Password', notation: text.exact, placeholder: '{{secret.PASSWORD}}' },
  }),
  ...inputsOf('action.auth', auth('bearer'), {
    token: { label: 'Bearer token', placeholder: '{{secret.BILLING}}' },
  }),
  ...inputsOf('action.auth', auth('oauth2'), {
    tokenUrl: { label: 'Token endpoint' },
    clientId: { label: 'Client id' },
    clientSecret: { label: 'Client secret', notation: text.exact, placeholder: '{{secret.CLIENT}}' },
    scope: { label: 'Scope' },
    clientAuth: { label: 'Send the client id and secret in', choices: ['basic', 'body'] },
  }),
  ...inputsOf(
    'action',
    { kind: 'command' },
    {
      command: {
        label: 'Shell command',
        notation: text.paragraph,
        placeholder: 'pg_dump app | gzip > /backups/app.gz',
        hint: 'Run by bash, with pipefail',
      },
      cwd: { label: 'Folder' },
      user: { label: 'Run as' },
      env: {
        label: 'Variables',
        notation: text.variables,
        placeholder: 'DAY={{scheduledDate}}',
        hint: 'One on each line',
      },
    },
  ),
  ...inputsOf(
    'action',
    { kind: 'sql' },
    {
      connection: {
        label: 'Database',
        placeholder: '{{secret.DB}}',
        hint: 'A postgres:// address, or a secret that holds one',
      },
      sql: { label: 'Statements', notation: text.paragraph, placeholder: 'CALL close_day($1)' },
      params: { label: 'Parameters, as JSON', notation: text.json, placeholder: '["{{scheduledDate}}"]' },
    },
  ),
} satisfies Record<string, Input>;

export const OTHER_INPUTS = {
  name: { label: 'Name', placeholder: 'nightly-invoices' },
  source: { label: 'Source', hint: 'The team or the file that owns it' },
  tags: { label: 'Tags', notation: text.words, placeholder: 'billing eu' },
  description: { label: 'Description' },
  timeout: { label: 'Timeout', hint: 'The default is 5m, or 24h for a command, SQL, a handler or steps' },
  startWithin: { label: 'May start late by', hint: 'The default is 5m, or 1h if it may wait' },
  overlap: { label: 'While the last one runs', choices: OVERLAPS.slice(1), unset: 'skip' },
  recovery: {
    label: 'Recovery',
    choices: RECOVERIES,
    unset: 'automatic',
    hint: 'With next, a later success resolves a failure',
  },
  limit: { label: 'Limits', notation: text.names, hint: 'The limits that it needs a place in' },
  after: { label: 'After', notation: text.names, hint: 'The schedules that must succeed first' },
  jitter: { label: 'Jitter', hint: 'Delays each start by up to this, such as 30s' },
  pool: { label: 'Pool', placeholder: 'default' },
  ...inputsOf('alerts', undefined, {
    mail: { label: 'Mail', notation: text.names, placeholder: 'billing@example.com' },
    slack: { label: 'Slack', placeholder: '{{secret.SLACK}}' },
    pagerduty: { label: 'PagerDuty key', placeholder: '{{secret.PAGERDUTY}}' },
    webhook: { label: 'Webhook' },
  }),
  ...inputsOf('retention', undefined, {
    age: { label: 'Keep history for', placeholder: '30d' },
    count: { label: 'Keep at most', notation: text.number, placeholder: '1000' },
  }),
} satisfies Record<string, Input>;

/** These take YAML, for whatever has no input of its own. */
const YAML_INPUTS = {
  action: {
    label: 'Action as YAML',
    notation: text.yaml,
    placeholder: 'type: handler\nhandler: bill',
    when: { kind: 'yaml' },
  },
  more: {
    label: 'Further fields, as YAML',
    notation: text.yaml,
    placeholder: 'classify: { 404: skipped }',
    hint: 'For the fields that have no input above',
  },
} satisfies Record<string, Input>;

export const INPUTS = { ...TIMING_INPUTS, ...ACTION_INPUTS, ...OTHER_INPUTS, ...YAML_INPUTS };
export type InputName = keyof typeof INPUTS;
