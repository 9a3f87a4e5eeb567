import { promises as dns } from 'node:dns';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, vi } from 'vitest';
import { DenyList } from '../../src/actions/http/deny.ts';
import { connectFailure } from '../../src/actions/network.ts';
import { IDENTITY, openActions, row } from '../support/actions.ts';
import { http } from '../support/cronce.ts';
import { freePort } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { fileScope, test } from '../support/test.ts';
import { makeCertificate } from '../support/tls.ts';
import { eventually } from '../support/wait.ts';

const SECRET = 'a"b c&d/é';
const { start, perform } = openActions(fileScope(), {
  env: { CRONCE_SECRET_KEY: SECRET, CRONCE_SECRET_LINES: 'a\nb' },
});

/** A receiver that answers every request in one way. */
const answering = (scope, respond) =>
  startReceiver(scope, { answer: (arrival, response) => (respond(response, arrival), true) });

describe('the failure table', () => {
  test.for([
    [[200, 201, 204], 'succeeded'],
    [[301, 302, 304], 'failed redirected permanent possible'],
    [[303], 'failed redirected unknown possible'],
    [[307, 308], 'failed redirected permanent none'],
    [[401, 407], 'failed unauthorized permanent none'],
    [[403], 'failed forbidden permanent none'],
    [[404, 410], 'failed not_found permanent possible'],
    [[429], 'failed throttled transient none'],
    [[421, 425], 'failed unavailable transient none'],
    [[408], 'failed timeout transient possible'],
    [[409], 'failed conflict unknown possible'],
    [[400, 402, 406, 416, 418, 422], 'failed bad_request permanent possible'],
    [[405, 411, 412, 413, 414, 415, 417, 431], 'failed bad_request permanent none'],
    [[502, 503, 504], 'failed unavailable transient possible'],
    [[500, 507, 599], 'failed server_error unknown possible'],
    [[501], 'failed server_error permanent possible'],
    [[505], 'failed server_error permanent none'],
  ])('%j is "%s", and is sent once', async ([statuses, expected], { scope }) => {
    const receiver = await answering(scope, (response, { url }) =>
      response.writeHead(Number(url.slice(1)), { location: '/200' }).end(),
    );
    for (const status of statuses)
      expect(row(await perform(http(`${receiver.url}/${status}`)))).toBe(expected);
    expect(receiver.arrivals.map(({ url }) => url)).toEqual(statuses.map((status) => `/${status}`));
  });

  test('403 with Retry-After is throttling', async ({ scope }) => {
    const { url } = await answering(scope, (response) =>
      response.writeHead(403, { 'retry-after': '1' }).end(),
    );
    expect(row(await perform(http(url)))).toBe('failed throttled transient none');
  });

  test('a redirect names its target, without the query', async ({ scope }) => {
    const { url } = await answering(scope, (response) =>
      response.writeHead(302, { location: '/login?session=abc' }).end(),
    );
    expect((await perform(http(url))).failure.reason).toContain(`pointing to ${url}/login;`);
  });

  test('a refused connection had no effect', async () => {
    expect(row(await perform(http(`http://127.0.0.1:${await freePort()}`)))).toBe(
      'failed unavailable transient none',
    );
  });

  test.for([
    ['ENOTFOUND', 'unknown_host permanent'],
    ['EAI_AGAIN', 'unavailable transient'],
    ['EHOSTUNREACH', 'unavailable transient'],
    ['UND_ERR_CONNECT_TIMEOUT', 'timeout transient'],
    ['CERT_HAS_EXPIRED', 'tls permanent'],
  ])('%s before sending is %s', ([code, expected]) => {
    const failure = connectFailure(Object.assign(new Error(code), { code }), 'billing.example');
    expect(row({ outcome: 'failed', failure })).toBe(`failed ${expected} none`);
  });

  test('a bad certificate had no effect', async ({ scope }) => {
    const receiver = await startReceiver(scope, { tls: makeCertificate(scope) });
    expect(row(await perform(http(receiver.url)))).toBe('failed tls permanent none');
    expect(receiver.arrivals).toEqual([]);
  });

  test('a connection dropped after sending is not sent again, even a GET on a reused one', async ({
    scope,
  }) => {
    const receiver = await startReceiver(scope);
    await perform(http(receiver.url));
    expect(row(await perform(http(`${receiver.url}/drop`, { method: 'GET' })))).toBe(
      'failed disconnected transient possible',
    );
    await perform(http(receiver.url));
    expect(receiver.arrivals.map(({ url }) => url)).toEqual(['/', '/drop', '/']);
  });

  test('a timeout after sending may have had an effect', async ({ scope }) => {
    const receiver = await startReceiver(scope);
    const { timeOut } = start(http(`${receiver.url}/hang`));
    await eventually(() => receiver.arrivals.length === 1);
    expect((await timeOut()).failure).toEqual({
      class: 'transient',
      code: 'timeout',
      effect: 'possible',
      reason: `127.0.0.1:${receiver.port} took the request and gave no answer in 5m`,
    });
  });

  test('a timeout while connecting had none, and the request does not leave afterwards', async ({
    scope,
  }) => {
    const silent = createServer().listen(0, '127.0.0.1');
    await once(silent, 'listening');
    scope.defer(() => silent.close());
    const handshaking = start(http(`https://127.0.0.1:${silent.address().port}`));
    const [socket] = await once(silent, 'connection');
    expect(row(await handshaking.timeOut())).toBe('failed timeout transient none');
    socket.destroy();

    const receiver = await startReceiver(scope);
    const connecting = start(http(`${receiver.url}/late`));
    await new Promise((resolve) => process.nextTick(resolve));
    expect(row(await connecting.timeOut())).toBe('failed timeout transient none');
    await perform(http(`${receiver.url}/after`));
    expect(receiver.arrivals.map(({ url }) => url)).toEqual(['/after']);
  });

  test('a 2xx succeeds even if its body breaks off', async ({ scope }) => {
    const { url } = await answering(scope, (response) =>
      response.writeHead(200, { 'content-length': 99 }).write('par', () => response.destroy()),
    );
    expect(await perform(http(url))).toMatchObject({ outcome: 'succeeded', output: 'par' });
  });

  test('a body that never ends costs bounded memory, and ends at the timeout with its status', async ({
    scope,
  }) => {
    const chunk = Buffer.alloc(65_536, 'x');
    const { url } = await answering(scope, (response) =>
      response.on('drain', () => response.write(chunk)).write(chunk),
    );
    const { run, timeOut } = start(http(url));
    await eventually(() => run.output.length > 100_000_000);
    const { outcome, output } = await timeOut();
    expect(outcome).toBe('succeeded');
    expect(output.length).toBeLessThan(17_000);
  });
});

describe('the request', () => {
  test('carries the identity of the occurrence', async ({ scope }) => {
    const receiver = await startReceiver(scope);
    await perform(http(receiver.url.replace('//', '//ops:p%40ss@')));
    expect(receiver.arrivals).toMatchObject([
      {
        method: 'POST',
        headers: {
          'idempotency-key': IDENTITY.key,
          'cronce-schedule': 'billing',
          'cronce-scheduled-for': '2027-01-05T23:30:00.000Z',
          authorization: `Basic ${btoa('ops:p@ss')}`,
        },
      },
    ]);
  });

  test('has its placeholders encoded for where they stand, and other braces left alone', async ({
    scope,
  }) => {
    const receiver = await startReceiver(scope);
    const typed = (type, body) => http(receiver.url, { headers: { 'Content-Type': type }, body });
    await perform(
      http(`${receiver.url}/{{scheduledDate}}?k={{secret.KEY}}`, {
        json: { key: ['{{secret.KEY}}'], other: '{{name}}' },
      }),
    );
    await perform(typed('application/json', '{"key":"{{ secret.KEY }}"}'));
    await perform(typed('application/x-www-form-urlencoded', 'key={{secret.KEY}}&at={{scheduledFor}}'));
    await perform(typed('text/xml', '<key>{{secret.KEY}}</key>'));
    const [first, json, form, xml] = receiver.arrivals;
    expect(first.url).toBe(`/2027-01-06?k=${encodeURIComponent(SECRET)}`);
    expect(JSON.parse(first.body)).toEqual({ key: [SECRET], other: '{{name}}' });
    expect(JSON.parse(json.body)).toEqual({ key: SECRET });
    expect(Object.fromEntries(new URLSearchParams(form.body))).toEqual({
      key: SECRET,
      at: '2027-01-05T23:30:00.000Z',
    });
    expect(xml.body).toBe('<key>a&#34;b c&#38;d/é</key>');
  });

  test('is not sent when a secret is missing, or would break a header', async ({ scope }) => {
    const receiver = await startReceiver(scope);
    for (const name of ['ABSENT', 'LINES']) {
      expect(row(await perform(http(receiver.url, { headers: { 'X-Key': `{{secret.${name}}}` } })))).toBe(
        'failed misconfigured permanent none',
      );
    }
    expect(receiver.arrivals).toEqual([]);
  });

  test('takes a whole URL from a file in the secrets folder', async ({ scope }) => {
    const [receiver, secretsDir] = [await startReceiver(scope), scope.folder()];
    writeFileSync(join(secretsDir, 'HOOK'), `\uFEFF${receiver.url}/hook\r\n`);
    await openActions(scope, { secretsDir }).perform(http('{{secret.HOOK}}?day={{scheduledDate}}'));
    expect(receiver.arrivals[0].url).toBe('/hook?day=2027-01-06');
  });

  test('has its secrets and literal credentials masked when the receiver echoes them', async ({ scope }) => {
    const { url } = await answering(scope, (response, { url: path, body, headers }) =>
      response.end(`${path} ${body} ${headers.authorization}`),
    );
    const { output } = await perform(
      http(`${url}/{{secret.KEY}}`, {
        json: '{{secret.KEY}}',
        headers: { authorization: 'Bearer literal-token' },
      }),
    );
    expect(output).toBe('/*** "***" Bearer ***');
  });
});

describe('classify', () => {
  test.for([
    [404, { 404: 'succeeded' }, 'succeeded'],
    [409, { 409: 'skipped' }, 'skipped conflict unknown possible'],
    [500, { '5xx': 'transient' }, 'failed server_error transient possible'],
    [505, { '5xx': 'transient', 505: 'unknown' }, 'failed server_error unknown none'],
    [204, { 204: 'skipped' }, 'skipped classified transient possible'],
    [400, { 404: 'succeeded' }, 'failed bad_request permanent possible'],
  ])('%d under %j is "%s"', async ([status, classify, expected], { scope }) => {
    const { url } = await startReceiver(scope);
    expect(row(await perform(http(`${url}/status/${status}`), classify))).toBe(expected);
  });
});

test('the connections of a burst share one look-up of their host', async ({ scope }) => {
  const receiver = await startReceiver(scope);
  const lookup = vi.spyOn(dns, 'lookup');
  scope.defer(() => lookup.mockRestore());
  const own = openActions(scope);
  const endings = await Promise.all(
    Array.from({ length: 30 }, () => own.perform(http(`http://localhost:${receiver.port}`))),
  );
  expect(new Set(endings.map(row))).toEqual(new Set(['succeeded']));
  expect(lookup.mock.calls.filter(([name]) => name === 'localhost')).toHaveLength(1);
});

describe('denied addresses', () => {
  test.for([
    ['169.254.10.20', true],
    ['[::ffff:a9fe:a14]', true],
    ['fe80::1%eth0', true],
    ['fd00:ec2::254', true],
    ['169.255.0.1', false],
    ['10.0.0.1', false],
    ['127.0.0.1', false],
    ['billing.example', false],
  ])('by default, as a pure rule: %s is %s', ([address, denied]) => {
    expect(new DenyList().refusalOf(address) !== undefined).toBe(denied);
  });

  test('are refused as written, in any spelling, and as resolved', async ({ scope }) => {
    const receiver = await startReceiver(scope);
    const guarded = openActions(scope, { denyAddresses: ['127.0.0.0/8', '::1'] });
    for (const host of ['127.0.0.1', '2130706433', '[::ffff:127.0.0.1]', 'localhost']) {
      expect(row(await guarded.perform(http(`http://${host}:${receiver.port}`)))).toBe(
        'failed misconfigured permanent none',
      );
    }
    expect(receiver.arrivals).toEqual([]);
    expect(row(await perform(http(`http://localhost:${receiver.port}`)))).toBe('succeeded');
  });
});

test("a refusal does not repeat the URL's path, which may be a credential", async ({ scope }) => {
  const { url } = await answering(scope, (response, { url: path }) =>
    response.writeHead(301, { location: `https://127.0.0.1${path}` }).end(`Moved to ${path}`),
  );
  const { failure, output } = await perform(http(`${url}/hooks/catch/123456/3bx9k2q`));
  expect([failure.reason, output]).toEqual([
    expect.stringContaining('pointing to https://127.0.0.1***;'),
    'Moved to ***',
  ]);
});
