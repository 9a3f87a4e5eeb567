import { expect, test } from 'vitest';
import { hideCredentials } from '../../src/actions/credentials.ts';
import { harmlessPartOf } from '../../src/actions/harmless.ts';

test.each([
  [
    { url: 'https://ops:hunter2@billing.example/close?api_key=k1&day=5' },
    { url: 'https://ops:***@billing.example/close?api_key=***&day=5' },
  ],
  [
    { url: 'https://hooks.example/services/T01/a1B2c3D4e5F6g7H8i9J0k1L2' },
    { url: 'https://hooks.example/services/T01/***' },
  ],
  [
    { headers: { Authorization: 'Bearer abcdef1', 'X-Api-Key': 'k2' } },
    { headers: { Authorization: 'Bearer ***', 'X-Api-Key': '***' } },
  ],
  [{ json: { user: 'ops', clientSecret: 's3' } }, { json: { user: 'ops', clientSecret: '***' } }],
  [{ env: { PGPASSWORD: 'p w', TZ: 'UTC' } }, { env: { PGPASSWORD: '***', TZ: 'UTC' } }],
  [
    { command: "PGPASSWORD='p w' pg_dump; mysqldump -uroot -ppw1 app" },
    { command: "PGPASSWORD='***' pg_dump; mysqldump -uroot -p*** app" },
  ],
  [
    { command: 'curl -u ops:pw2 --token t3 https://x.example' },
    { command: 'curl -u ops:*** --token *** https://x.example' },
  ],
  [
    { command: ['sync', '--password', 'pw3', '--to', 'eu'] },
    { command: ['sync', '--password', '***', '--to', 'eu'] },
  ],
  [{ command: ['mysqldump', '-uroot', '-pHunter22'] }, { command: ['mysqldump', '-uroot', '***'] }],
  [
    { password: '$uper1', url: 'redis://:$ecret@h' },
    { password: '***', url: 'redis://:***@h' },
  ],
  [
    { Cookie: 'session=a; csrf_token=b', Authorization: 'Bearer 123456|c' },
    { Cookie: '***', Authorization: 'Bearer ***' },
  ],
  [{ url: 'https://chat.example/bot123:AAH-x/send' }, { url: 'https://chat.example/bot***/send' }],
  [{ url: 'https://fn.example/run?code=abcdefghijklmnop==' }, { url: 'https://fn.example/run?code=***' }],
  [{ body: 'key=* '.repeat(30) }, { body: 'key=*** '.repeat(30) }],
])('%j is masked', (action, masked) => {
  expect(hideCredentials(action)).toEqual(masked);
});

test.each([
  [{ url: 'https://billing.example/customers/1234/close-day?date={{scheduledDate}}&token={{secret.T}}' }],
  [{ headers: { Authorization: 'Bearer {{secret.BILLING}}', Accept: 'text/csv' } }],
  [{ command: 'mkdir -p /backups && PGPASSWORD=$PW pg_dump app | gzip > /backups/app.gz' }],
])('%j holds no credential', (action) => {
  expect(hideCredentials(action)).toEqual(action);
});

test.each([
  [{ type: 'command', command: 'curl -H "Authorization: Token abc" -uadmin:x' }, { command: 'curl ***' }],
  [
    { type: 'command', command: ['redis-cli', '-a', 'x'], env: { A: 'x' } },
    { command: 'redis-cli ***', env: '***' },
  ],
  [{ type: 'command', command: 'PW=x run' }, { command: '***' }],
  [
    { type: 'http', method: 'PUT', url: 'https://ops:x@billing.example/x', body: '<password>x</password>' },
    { method: 'PUT', url: 'https://billing.example/***', body: '***' },
  ],
  [
    { type: 'http', url: '{{secret.HOOK}}', json: { token: ['x'] } },
    { url: '***', json: '***' },
  ],
  [
    { type: 'queue', queue: 'mail', data: { pin: 1234 } },
    { queue: 'mail', data: '***' },
  ],
])('who may not edit %j sees only what is harmless', (action, shown) => {
  const harmless = { type: action.type, ...shown };
  expect(harmlessPartOf(action)).toEqual(harmless);
  expect(harmlessPartOf({ type: 'steps', steps: [{ name: 'a', action }] }).steps).toEqual([
    { name: 'a', action: harmless },
  ]);
});
