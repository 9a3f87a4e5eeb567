import { describe, expect } from 'vitest';
import { callerFor, personIn } from '../../src/api/oidc/groups.ts';
import { press, sees } from '../dashboard/support.ts';
import { startBrowser } from '../support/browser.ts';
import { http, NEVER, runCli, startCronce } from '../support/cronce.ts';
import { freePort } from '../support/process.ts';
import { fileScope, test } from '../support/test.ts';
import { startProvider, startTlsProxy } from './provider.ts';

const shared = fileScope();
const browser = await startBrowser(shared);
const [port, hiddenPort] = [await freePort(), await freePort()];
let stripsPath = false;
const proxy = await startTlsProxy(
  shared,
  (path) => `http://127.0.0.1:${hiddenPort}${stripsPath ? path.replace('/cron', '') : path}`,
);
const provider = await startProvider(shared, {
  accounts: {
    ops: { email: 'ops@example.com', groups: ['other', 'ops'] },
    billing: { email: 'billing@example.com', groups: ['billing'] },
    guest: { email: 'guest@example.com', groups: ['other', 'constructor'] },
  },
  callbacks: [`http://127.0.0.1:${port}/sign-in/callback`, `${proxy}/cron/sign-in/callback`],
});
const env = {
  CRONCE_OIDC_ISSUER: provider.issuer,
  CRONCE_OIDC_CLIENT_ID: 'cronce',
  CRONCE_OIDC_CLIENT_SECRET: 'a secret/+&',
  CRONCE_OIDC_ROLES: JSON.stringify({ ops: 'operator', billing: { role: 'editor', sources: ['billing'] } }),
};
const [cronce, hidden] = await Promise.all([
  startCronce(shared, { port: String(port), env }),
  startCronce(shared, {
    port: String(hiddenPort),
    env: { ...env, CRONCE_OIDC_ROLES: 'ops=operator', CRONCE_PUBLIC_URL: `${proxy}/cron` },
  }),
]);
for (const server of [cronce, hidden])
  await server.put('report', { ...NEVER, action: http('http://127.0.0.1:1') });

async function goToProvider(scope, url) {
  const context = await browser.newContext({ ignoreHTTPSErrors: true });
  scope.defer(() => context.close());
  const page = await context.newPage();
  await page.goto(url);
  await page.getByRole('link', { name: 'Sign in with localhost' }).click();
  await page.getByLabel('Account').waitFor();
  return page;
}

async function signIn(scope, url, account) {
  const page = await goToProvider(scope, url);
  await page.getByLabel('Account').fill(account);
  await page.keyboard.press('Enter');
  return page;
}

async function pauseAndResume(page) {
  await page.getByRole('button', { name: 'Pause report' }).click();
  await press(page, 'Pause it');
  await sees(page, 'Paused by ops@example.com');
  await page.getByRole('button', { name: 'Resume report' }).click();
  await page.getByRole('button', { name: 'Pause report' }).waitFor();
}

describe('in Chromium', () => {
  test('a person comes back to the page that they asked for, and the pages and the audit name them', async ({
    scope,
  }) => {
    const page = await signIn(scope, `${cronce.url}/schedules/report?outcome=failed`, 'ops');
    await sees(page, 'ops@example.com (operator)');
    expect(page.url()).toBe(`${cronce.url}/schedules/report?outcome=failed`);
    const random = expect.stringMatching(/^[\w-]{43}$/);
    expect(provider.asked.at(-1)).toMatchObject({
      response_type: 'code',
      code_challenge_method: 'S256',
      state: random,
      nonce: random,
    });
    await pauseAndResume(page);
    expect(await cronce.all('/v1/audit', { type: 'paused' })).toMatchObject([{ by: 'ops@example.com' }]);
    expect((await page.goto(`${cronce.url}/new`)).status()).toBe(403);
    await page.goto(cronce.url);
    await press(page, 'Sign out');
    await page.goto(cronce.url);
    await sees(page, 'Sign in to cronce');
  });

  test("an editors' group creates schedules in its own source", async ({ scope }) => {
    const page = await signIn(scope, `${cronce.url}/new`, 'billing');
    await page.getByLabel('Name', { exact: true }).fill('invoices');
    await page.getByLabel('URL').fill('http://127.0.0.1:1');
    await press(page, 'Create');
    await sees(page, 'created by billing@example.com');
    expect((await cronce.get('/v1/schedules/invoices')).source).toBe('billing');
  });

  test.for([
    ['guest', 'guest@example.com is in no group that has a role here'],
    ['unknown', 'access_denied'],
  ])('the account %s gets nothing', async ([account, message], { scope }) => {
    const page = await signIn(scope, cronce.url, account);
    await sees(page, message);
    await page.goto(`${cronce.url}/schedules/report`);
    await sees(page, 'Sign in to cronce');
  });

  test.for([false, true])(
    'behind a TLS proxy, under a path (the proxy takes it off: %s)',
    async (strips, { scope }) => {
      stripsPath = strips;
      const page = await signIn(scope, `${proxy}/cron/schedules/report`, 'ops');
      await pauseAndResume(page);
      expect(page.url()).toBe(`${proxy}/cron/schedules/report`);
      const session = (await page.context().cookies(page.url())).find(({ httpOnly }) => httpOnly);
      expect(session).toMatchObject({ secure: true, path: '/cron/' });
      await page.getByRole('link', { name: 'Schedules', exact: true }).click();
      await sees(page, 'The one schedule is healthy');
    },
  );

  test("a provider's answer works only once, in the browser that asked, and with its nonce", async ({
    scope,
  }) => {
    const page = await goToProvider(scope, cronce.url);
    const attempt = (await page.context().cookies()).find(({ name }) => name.startsWith('cronce-attempt'));
    await page.context().addCookies([{ ...attempt, value: attempt.value.replace('nonce%3D', 'nonce%3Dx') }]);
    await page.getByLabel('Account').fill('ops');
    await page.keyboard.press('Enter');
    await sees(page, /did not sign you in.*nonce/);
    expect(await (await fetch(page.url())).text()).toContain('began in another browser');
    const again = await fetch(page.url(), { headers: { cookie: `${attempt.name}=${attempt.value}` } });
    expect([again.status, await again.text()]).toEqual([401, expect.stringContaining('invalid_grant')]);
  });
});

test('a provider that is down stops neither the server nor tokens, and is named', async ({ scope }) => {
  const server = await startCronce(scope, {
    env: { ...env, CRONCE_OIDC_ISSUER: `http://127.0.0.1:${await freePort()}` },
  });
  const reply = await fetch(`${server.url}/sign-in/oidc`);
  expect([reply.status, await reply.text()]).toEqual([
    503,
    expect.stringMatching(/cannot be used.*ECONNREFUSED[^]*Token/),
  ]);
});

test.for([
  [{ CRONCE_OIDC_ISSUER: 'http://id.example' }, '--oidc-issuer: must be a URL that starts with https://'],
  [{ CRONCE_OIDC_CLIENT_ID: '' }, '--oidc-client-id: is required'],
  [{ CRONCE_OIDC_ROLES: 'ops=boss' }, '--oidc-roles: ops: must be one of viewer'],
  [{ CRONCE_OIDC_ROLES: 'ops=editor' }, '--oidc-roles: ops.sources: an editor needs at least one source'],
  [{ CRONCE_OIDC_ROLES: 'ops' }, 'ops=operator'],
])('serve refuses %j', async ([bad, message], { scope }) => {
  const { code, stderr } = await runCli(['serve', '--port', '0', '--data-dir', scope.folder()], {
    env: { ...env, ...bad },
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

describe('claims', () => {
  const editor = (source) => ({ role: 'editor', sources: [source], pools: ['default'], commands: false });
  const roles = { a: editor('a'), b: editor('b'), ops: { role: 'operator' }, sre: { role: 'admin' } };
  const settings = { issuer: 'https://id.example/realm', groupsClaim: 'realm_access.roles', roles };

  test.for([
    [{ email: 'a@example.com' }, 'a@example.com'],
    [
      { email: 'boss@example.com', email_verified: false, preferred_username: 'boss@example.com' },
      '17@id.example',
    ],
    [{ preferred_username: 'admin' }, 'admin@id.example'],
  ])('%j is named %s', ([claims, name]) => {
    expect(personIn({ sub: '17', realm_access: { roles: ['ops', 'x'] }, ...claims }, settings)).toEqual({
      name,
      groups: ['ops'],
    });
  });

  test('the rights of several groups add up', () => {
    const callerIn = (...groups) => callerFor({ name: 'x@y', groups }, roles);
    expect(callerIn('a', 'b', 'ops')).toMatchObject({
      role: 'editor',
      isOperator: true,
      permissions: { sources: ['a', 'b'] },
    });
    expect(callerIn('a', 'sre')).toEqual({ name: 'x@y', role: 'admin' });
    expect(callerIn('removed')).toBeUndefined();
  });
});
