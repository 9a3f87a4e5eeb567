import { expect, test } from 'vitest';
import { actionSchema } from '../../src/actions/kinds.ts';
import { check } from '../../src/model/check.ts';

const http = { type: 'http', url: 'https://billing.example' };
const sql = { type: 'sql', connection: 'postgres://db.example/app', sql: 'SELECT 1' };
const nats = { type: 'nats', servers: 'nats.example', subject: 'close' };
const step = { name: 'one', action: http };

test.each([
  [{ ...http, url: 'ftp://billing.example' }, 'url: must be a URL that starts with http://'],
  [{ ...http, headers: { 'X-Day': 'a\r\nb' } }, 'headers.X-Day: must be one line'],
  [{ ...http, headers: { 'Content-Length': '1' } }, 'headers.Content-Length: is set by cronce'],
  [{ ...http, body: '', json: {} }, 'json: give body or json'],
  [
    { ...http, auth: { type: 'oauth2', tokenUrl: http.url, clientId: 'a' } },
    'auth.clientSecret: is required',
  ],
  [{ ...http, auth: { type: 'bearer', token: 't' }, headers: { authorization: 'x' } }, 'auth: give auth or'],
  [{ ...http, signingSecret: 'not base64!' }, 'signingSecret: must be "whsec_"'],
  [{ type: 'command', command: ['ls'], shell: 'sh' }, 'shell: applies only'],
  [{ type: 'command', command: 'a\0b' }, 'command: must not hold a NUL'],
  [{ type: 'command', command: ['su', 'app', '-c', 'x {{secret.A}}'] }, 'command: placeholders are never'],
  [
    { type: 'command', command: ['bash', '-co', 'pipefail', 'x {{secret.A}}'] },
    'command: placeholders are never',
  ],
  [{ type: 'command', command: ['bash'], stdin: 'x {{secret.A}}' }, 'stdin: placeholders are never'],
  [{ ...sql, connection: 'mysql://db.example' }, 'connection: must be a URL that starts with postgres://'],
  [{ ...sql, sql: "SELECT '{{scheduledDate}}'" }, 'sql: placeholders are never filled into SQL text'],
  [{ ...sql, sql: 'SELECT $1, $2', params: [1] }, 'params: has no value for $2'],
  [{ ...sql, params: [1] }, 'params: has a value for $1, which the SQL does not use'],
  [{ ...sql, sql: '-- to do' }, 'sql: holds no statement'],
  [{ ...nats, subject: 'close.*' }, 'subject: must be words'],
  [{ ...nats, servers: ['http://nats.example'] }, 'servers[0]: must look like nats://'],
  [{ ...nats, mode: 'stream' }, 'mode: must be one of publish, request, jetstream'],
  [{ type: 'queue', queue: 'a:b' }, 'queue: must not hold ":"'],
  [{ type: 'queue', queue: 'a', attempts: 3 }, 'attempts: cronce has no retries'],
  [{ type: 'handler' }, 'handler: is required'],
  [{ type: 'steps', steps: [] }, 'steps: must not be empty'],
  [{ type: 'steps', steps: [step, step] }, 'steps[1].name: "one" is used twice'],
  [
    { type: 'steps', steps: [{ name: 'one', action: { type: 'steps', steps: [step] } }] },
    'steps[0].action.type: unknown type',
  ],
])('bad settings are refused by field (%#)', (action, message) => {
  expect(() => check(actionSchema, action)).toThrow(message);
});
