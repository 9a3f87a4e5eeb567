import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { Webhook } from 'standardwebhooks';
import { describe, expect } from 'vitest';
import { sendMail } from '../../src/alerts/mail.ts';
import { STORES } from '../faults/harness/stores.ts';
import { command, http, NEVER, runCli, startCronce, TOKEN } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually, untilPast } from '../support/wait.ts';

const shared = fileScope();
const redis = await startRedis(shared);
const target = await startReceiver(shared);
const answering = (status) => http(`${target.url}/status/${status}`);

async function startWatched(scope, { env = {}, answer, ...options } = {}) {
  const hook = await startReceiver(scope, { answer });
  const settings = { redis, env: { CRONCE_ALERT_WEBHOOK: hook.url, ...env }, ...options };
  const cronce = await startCronce(scope, settings);
  const messages = () => hook.arrivals.filter(({ body }) => body).map(({ body }) => JSON.parse(body));
  const notices = () => messages().flatMap((message) => message.notices ?? message);
  return {
    cronce,
    hook,
    messages,
    notices,
    another: () => startCronce(scope, { ...settings, prefix: cronce.prefix }),
  };
}

async function startSmtp(scope, refuses = (_address) => false) {
  const [mails, passwords] = [[], []];
  const onData = (stream, { envelope }, done) =>
    void text(stream).then((raw) =>
      done(
        undefined,
        String(
          mails.push({ to: envelope.rcptTo.map(({ address }) => address), raw: raw.replaceAll('=\r\n', '') }),
        ),
      ),
    );
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    onAuth: ({ password }, _, done) => done(undefined, { user: passwords.push(password) }),
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData,
    onRcptTo: ({ address }, _, done) =>
      done(refuses(address) ? Object.assign(new Error('try later'), { responseCode: 451 }) : undefined),
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close());
  return { mails, passwords, url: `smtp://127.0.0.1:${server.server.address().port}` };
}

describe.concurrent('alerts', () => {
  test('an SMTP password leaves the host only over TLS, unless the URL says otherwise', async ({ scope }) => {
    const smtp = await startSmtp(scope);
    const send = (host, query = '') =>
      sendMail(
        { smtpUrl: smtp.url.replace('127.0.0.1', `ops:hunter2@${host}`) + query, to: 'ops@example.com' },
        { id: 'one', subject: 'test', body: '' },
        5000,
      );
    // It reaches the same server, and is not known as loopback.
    await expect(send('0.0.0.0')).rejects.toThrow('STARTTLS');
    expect(smtp.passwords).toEqual([]);
    await send('0.0.0.0', '?requireTLS=false');
    await send('127.0.0.1');
    expect(smtp.passwords).toEqual(['hunter2', 'hunter2']);
  });
  test('one signed notice when a schedule turns unhealthy and one when it recovers, with three instances', async ({
    scope,
  }) => {
    const { cronce, hook, notices, another } = await startWatched(scope, {
      env: { CRONCE_PUBLIC_URL: 'https://cron.example/ops/' },
    });
    await Promise.all([another(), another()]);
    await cronce.put('billing', { every: '1s', action: answering(200) });
    await cronce.recorded('billing', 'succeeded');
    await cronce.put('billing', { every: '1s', action: answering(404) });
    const [first] = await cronce.recorded('billing', 'failed', 4);
    await cronce.put('billing', { every: '1s', action: answering(200) });
    await eventually(() => notices().at(-1).type === 'recovered');

    expect(notices()).toMatchObject([
      {
        type: 'unhealthy',
        schedule: 'billing',
        ...first.failure,
        lastSuccessAt: expect.any(String),
        nextAt: expect.any(String),
        link: `https://cron.example/ops/occurrences/${first.id}`,
      },
      { type: 'recovered', schedule: 'billing' },
    ]);
    const { secret } = await cronce.get('/v1/alerts/secret');
    for (const { body, headers } of hook.arrivals)
      expect(new Webhook(secret).verify(body, headers)).toBeDefined();
  });

  test('harmless failures are told after three in a row, or at once if the next is over an hour away; "after" overrides', async ({
    scope,
  }) => {
    const { cronce, notices } = await startWatched(scope);
    const schedules = [
      { name: 'soon', every: '1s', action: answering(425) },
      { name: 'distant', ...NEVER, action: answering(429) },
      { name: 'patient', every: '1s', alerts: { after: 4 }, action: answering(500) },
      { name: 'muted', every: '1s', alerts: { defaults: false }, action: answering(500) },
    ];
    await cronce.post('/v1/apply', { schedules });
    await cronce.run('distant');
    await eventually(() => notices().some(({ schedule }) => schedule === 'patient'));
    const told = {};
    for (const { schedule, occurrence } of notices())
      told[schedule] = (await cronce.history(schedule)).findIndex(({ id }) => id === occurrence) + 1;
    expect(told).toEqual({ distant: 1, soon: 3, patient: 4 });
  });

  test('a thousand schedules failing together make one digest', async ({ scope }) => {
    const slack = await startReceiver(scope);
    const { cronce, messages } = await startWatched(scope, { env: { CRONCE_ALERT_SLACK: slack.url } });
    const at = new Date(Date.now() + 2000).toISOString();
    await cronce.post('/v1/apply', {
      schedules: Array.from({ length: 1000 }, (_, index) => ({
        name: `s${index}`,
        at,
        action: answering(500),
      })),
    });
    await eventually(() => messages().length > 0 && slack.arrivals[0].body);
    expect(messages()).toMatchObject([{ type: 'digest', count: 1000, counts: { unhealthy: 1000 } }]);
    expect(JSON.parse(slack.arrivals[0].body).text).toMatch(
      /1,000 unhealthy[^]*answered 500[^]*Likewise 999 more/,
    );
  });

  test('a notice that is not delivered stays owed, shows in the status, and holds up no action', async ({
    scope,
  }) => {
    let down = true;
    const { cronce, hook, another } = await startWatched(scope, {
      answer: (_, response) => down && response.writeHead(503).end(),
    });
    await cronce.put('billing', { every: '4s', action: answering(500) });
    const status = await eventually(async () => {
      const found = await cronce.get('/v1/status');
      return found.problems.length > 0 && found;
    });
    expect(status).toMatchObject({
      problems: [expect.stringMatching(/1 notice for webhook could not be delivered.*503/)],
      alerts: { owed: [{ count: 1 }] },
    });
    const successor = await another();
    await cronce.stop('SIGTERM');
    await successor.recorded('billing', 'failed', 2);
    down = false;
    await eventually(async () => (await successor.get('/v1/status')).alerts.owed.length === 0);
    expect(new Set(hook.arrivals.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
    expect(await successor.history('billing', { outcome: 'missed,lost' })).toEqual([]);
  });

  test('after seven days only the notices that are that old are given up', async ({ scope }) => {
    let down = true;
    const store = await STORES['Redis with a stepping clock'](scope);
    const { cronce, messages } = await startWatched(scope, {
      redis: store.url,
      answer: (_, response) => down && response.writeHead(503).end(),
    });
    const owed = async () => (await cronce.get('/v1/status')).alerts.owed[0]?.count ?? 0;
    for (const [name, count, days] of [
      ['old', 1, 6],
      ['young', 2, 2],
    ]) {
      await cronce.put(name, { ...NEVER, action: answering(500) });
      await cronce.run(name);
      await eventually(async () => (await owed()) === count);
      await store.stepClock(days * 86_400);
    }
    await eventually(async () => (await owed()) === 1);
    down = false;
    await store.stepClock(600);
    await eventually(async () => (await owed()) === 0);
    expect(messages().at(-1)).toMatchObject({ type: 'unhealthy', schedule: 'young' });
  });

  test("a schedule's own channels get its output, as text that fills no placeholder and calls nobody", async ({
    scope,
  }) => {
    const [smtp, slack] = [await startSmtp(scope), await startReceiver(scope)];
    const { cronce, notices } = await startWatched(scope, {
      env: { CRONCE_SMTP_URL: smtp.url, CRONCE_SECRET_SLACK: slack.url },
    });
    const alerts = { mail: 'ops@example.com', slack: '{{secret.SLACK}}', output: true };
    await cronce.perform(command('true'), { alerts });
    await cronce.perform(command(`echo '<!channel> @here {''{secret.SLACK}}'`), { alerts });
    await eventually(() => smtp.mails.length > 0 && slack.arrivals[0].body);
    expect(smtp.mails).toEqual([
      {
        to: ['ops@example.com'],
        raw: expect.stringMatching(/had output[^]*<!channel> @here \{\{secret.SLACK\}\}/),
      },
    ]);
    expect(JSON.parse(slack.arrivals[0].body).text).toContain(
      '&lt;!channel&gt; @\u200bhere {{secret.SLACK}}',
    );
    expect(notices()).toEqual([]);
  });

  test('an unserved pool and a store reset are each told once', async ({ scope }) => {
    const own = await startRedis(scope);
    const { cronce, notices, another } = await startWatched(scope, { redis: own, args: ['--lease', '2s'] });
    await another();
    await cronce.put('orphan', { ...NEVER, pool: 'gpu', action: answering(200) });
    await eventually(() => notices().length > 0);
    await eventually(async () => (await cronce.get('/v1/status')).alerts.owed.length === 0);
    await own.admin.save();
    await cronce.put('forgotten', { ...NEVER, action: answering(200) });
    await own.kill();
    await own.start();
    await eventually(() => notices().length > 1);
    expect(notices()).toMatchObject([{ type: 'unserved_pool', pool: 'gpu' }, { type: 'store_reset' }]);
  });

  test('a worse cause is told once more, and so is the failure of a schedule that was deleted meanwhile', async ({
    scope,
  }) => {
    const { cronce, notices } = await startWatched(scope);
    for (const status of [429, 429, 401, 401, 429, 401]) {
      await cronce.put('billing', { ...NEVER, action: answering(status) });
      await cronce.finished((await cronce.run('billing')).id);
    }
    await cronce.put('renamed', { ...NEVER, timeout: '2s', action: http(`${target.url}/hang`) });
    await cronce.run('renamed');
    await cronce.recorded('renamed', 'running');
    await cronce.call('DELETE', '/v1/schedules/renamed');
    await eventually(() => notices().at(-1).schedule === 'renamed');
    expect(notices().map(({ code }) => code)).toEqual(['throttled', 'unauthorized', 'timeout']);
    expect(notices().at(-1).summary).toContain('was deleted');
  });

  test('what a shutdown cancels is told before the instance ends', async ({ scope }) => {
    const { cronce, notices } = await startWatched(scope, { args: ['--drain', '0s'] });
    await cronce.put('long', { ...NEVER, action: command('echo begun; sleep 600') });
    const { id } = await cronce.run('long');
    await eventually(async () => (await cronce.get(`/v1/occurrences/${id}`)).output);
    await cronce.stop('SIGTERM');
    expect(notices()).toMatchObject([{ type: 'unhealthy', code: 'shutdown' }]);
  });

  test('a recipient who is refused stays owed, alone, and Retry-After is kept to', async ({ scope }) => {
    let refusals = 2;
    const smtp = await startSmtp(scope, (address) => address === 'b@example.com' && refusals-- > 0);
    const env = { CRONCE_ALERT_MAIL: 'a@example.com,b@example.com', CRONCE_SMTP_URL: smtp.url };
    const answer = (_, response) =>
      hook.arrivals.length === 1 && response.writeHead(429, { 'retry-after': '5' }).end();
    const { cronce, hook } = await startWatched(scope, { env, answer });
    await cronce.perform(answering(500));
    await eventually(() => smtp.mails.length === 2 && hook.arrivals.length === 2);
    expect(smtp.mails.map(({ to }) => to)).toEqual([['a@example.com'], ['b@example.com']]);
    expect(hook.arrivals[1].at - hook.arrivals[0].at).toBeGreaterThanOrEqual(5000);
  });

  test('a recipient who is refused is still told that an instance has stopped', async ({ scope }) => {
    let refusals = 1;
    const smtp = await startSmtp(scope, (address) => address === 'b@example.com' && refusals-- > 0);
    const own = await startRedis(scope);
    const env = { CRONCE_ALERT_MAIL: 'a@example.com,b@example.com', CRONCE_SMTP_URL: smtp.url };
    await startCronce(scope, { redis: own, env, args: ['--lease', '2s'] });
    await own.kill();
    await eventually(() => smtp.mails.length === 2, 45_000);
    expect(smtp.mails).toEqual(
      ['a@example.com', 'b@example.com'].map((to) => ({
        to: [to],
        raw: expect.stringMatching(/is\s+not\s+firing/),
      })),
    );
  });

  test('output fills only half of a dead outbox, which leaves room for failures', async ({ scope }) => {
    const { cronce } = await startWatched(scope, { answer: (_, response) => response.writeHead(503).end() });
    const chatty = await startReceiver(scope, { answer: (_, response) => response.end('x'.repeat(16_000)) });
    const at = new Date().toISOString();
    const schedules = Array.from({ length: 600 }, (_, n) => ({
      name: `s${n}`,
      at,
      alerts: { output: true },
      action: http(chatty.url),
    }));
    await cronce.post('/v1/apply', { schedules });
    await eventually(async () => (await cronce.get('/v1/status')).totals.occurrences.succeeded === 600);
    await cronce.perform(answering(500));
    const key = (name) => `{${cronce.prefix}}:${name}`;
    const owed = await eventually(async () => {
      const lines = await redis.admin.lrange(
        key(`owed:${(await redis.admin.zrange(key('outboxes'), 0, 0))[0]}`),
        0,
        -1,
      );
      return lines.at(-1).includes('"unhealthy"') && lines;
    });
    expect(owed.join('').length).toBeLessThan(4.1 * 2 ** 20);
  });

  test('what a full outbox leaves out during a delivery is still counted and told', async ({ scope }) => {
    let held;
    const { cronce, messages } = await startWatched(scope, {
      answer: (_, response) => !held && (held = response),
    });
    await cronce.perform(answering(500));
    await eventually(() => held);
    const [id] = await redis.admin.zrange(`{${cronce.prefix}}:outboxes`, 0, 0);
    await redis.admin.hset(`{${cronce.prefix}}:outbox:${id}`, 'bytes', 8 * 2 ** 20);
    await cronce.perform(answering(500));
    await eventually(async () => (await cronce.get('/v1/status')).alerts.owed[0].count === 2);
    held.end();
    await eventually(async () => (await cronce.get('/v1/status')).alerts.owed.length === 0);
    expect(messages()).toMatchObject([{ type: 'unhealthy' }, { type: 'digest', count: 1, notices: [] }]);
  });

  test('the heartbeat is pinged only while occurrences can be claimed', async ({ scope }) => {
    const [own, monitor] = [await startRedis(scope), await startReceiver(scope)];
    await startCronce(scope, {
      redis: own,
      args: ['--heartbeat-url', monitor.url, '--heartbeat-interval', '1s', '--lease', '4s'],
    });
    await eventually(() => monitor.arrivals.length >= 2);
    // Leases are still renewed, so only a real claim shows that something is wrong.
    await own.admin.config('SET', 'maxmemory', '1');
    const fullAt = Date.now();
    await untilPast(fullAt + 4000);
    expect(monitor.arrivals.filter(({ at }) => at > fullAt + 1000)).toEqual([]);
    await own.admin.config('SET', 'maxmemory', '0');
    await eventually(() => monitor.arrivals.at(-1).at > fullAt + 4000);
  });

  test('"cronce alert test" tries each channel', async ({ scope }) => {
    const smtp = await startSmtp(scope);
    const env = {
      CRONCE_ALERT_SLACK: `${target.url}/status/404`,
      CRONCE_ALERT_MAIL: 'a@example.com, b@example.com',
      CRONCE_SMTP_URL: smtp.url,
    };
    const { cronce, notices } = await startWatched(scope, { env });
    const { code, stdout } = await runCli(['alert', 'test'], {
      env: { CRONCE_URL: cronce.url, CRONCE_TOKEN: TOKEN },
    });
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/^webhook +delivered\nslack +failed: .*404.*\nmail +delivered\n$/),
    ]);
    expect([notices()[0].type, smtp.mails[0].to]).toEqual(['test', ['a@example.com', 'b@example.com']]);
  });
});
