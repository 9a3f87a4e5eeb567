import { describe, expect } from 'vitest';
import { PAGES } from '../../src/dashboard/routes.ts';
import { permits, ROLES } from '../../src/model/access.ts';
import { startBrowser } from '../support/browser.ts';
import { command, http, NEVER, startCronce, TOKEN } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { expectUsable, openPage, press, SCREENS, sees } from './support.ts';

const HOSTILE = '<img src=x onerror="document.title=1">';
const shared = fileScope();
const [browser, receiver, cronce] = await Promise.all([
  startBrowser(shared),
  startReceiver(shared),
  startCronce(shared),
]);
const tokens = {};
for (const role of ROLES)
  tokens[role] = (
    await cronce.post('/v1/tokens', {
      name: `the-${role}`,
      role,
      sources: role === 'editor' ? ['*'] : undefined,
    })
  ).token;

function open(scope, path = '', { role = 'admin', ...options } = {}) {
  return openPage(scope, browser, `${cronce.url}/${path}`, { token: tokens[role], ...options });
}

describe('signing in', () => {
  test('a link signs in once, with a cookie that holds no token, and none is written to a log', async () => {
    const link = `${cronce.url}/${(await cronce.post('/v1/sign-in-links')).path}`;
    expect(cronce.logs().find(({ msg }) => msg.startsWith('dashboard:')).msg).toContain('cronce dashboard');
    const cookie = (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie');
    expect(cookie).toMatch(/HttpOnly.*SameSite=Lax/);
    expect(cookie).not.toContain(TOKEN);
    const headers = { cookie: cookie.split(';')[0] };
    expect((await fetch(cronce.url, { headers, redirect: 'manual' })).status).toBe(200);
    expect((await fetch(`${cronce.url}/v1/status`, { headers })).status).toBe(401);
    expect((await fetch(link)).status).toBe(401);
  });

  async function sessionOf(token, next = '') {
    const body = new URLSearchParams({ token, next });
    const { headers } = await fetch(`${cronce.url}/sign-in`, {
      method: 'POST',
      body,
      headers: { origin: cronce.url },
      redirect: 'manual',
    });
    return { cookie: headers.get('set-cookie').split(';')[0], location: headers.get('location') };
  }

  test('it leads to no other site, and a session ends when its token is revoked', async () => {
    const { token } = await cronce.post('/v1/tokens', { name: 'leaver', role: 'viewer' });
    for (const next of ['/other.example', '\\other.example'])
      expect((await sessionOf(token, next)).location).toBe('/');
    const { cookie } = await sessionOf(token);
    await cronce.call('DELETE', '/v1/tokens/leaver');
    expect((await fetch(cronce.url, { headers: { cookie }, redirect: 'manual' })).status).toBe(303);
  });

  test.for(PAGES.map(([method, path]) => [method, path]))(
    '%s %s keeps to its role, and takes no form from another origin',
    async ([method, path]) => {
      const needed = /rewind|tokens/.test(path)
        ? 'admin'
        : /new|edit|delete|preview|post \/(waiting|calendars)/.test(`${method} ${path}`)
          ? 'editor'
          : method === 'post' || /\/(run|pause|ack|catch-up)$/.test(path)
            ? 'operator'
            : 'viewer';
      const statusFor = async (headers) =>
        (
          await fetch(cronce.url + path.replace(':param', 'absent'), {
            method,
            redirect: 'manual',
            headers: { origin: cronce.url, ...headers },
          })
        ).status;
      // Every other form needs a target or a field, and gets none here.
      const allowed = `${method} ${path}` === 'post /rewind' ? [303] : [200, 400, 404, 409];
      expect(await statusFor({})).toBe(method === 'get' ? 303 : 401);
      for (const role of ROLES) {
        const { cookie } = await sessionOf(tokens[role]);
        expect(permits(role, needed) ? allowed : [403]).toContain(await statusFor({ cookie }));
        const crossed = await statusFor({
          cookie,
          origin: 'http://127.0.0.1:1',
          'sec-fetch-site': 'same-site',
        });
        expect(crossed === 403).toBe(method === 'post' || !permits(role, needed));
      }
    },
  );
});

describe('in Chromium', () => {
  test('the overview updates live, puts trouble first, keeps an open form, and keeps filters in the URL', async ({
    scope,
  }) => {
    await cronce.put('ledger', { ...NEVER, tags: ['money'], action: http(`${receiver.url}/status/503`) });
    const page = await open(scope);
    await press(page, 'Pause ledger');
    await page.locator(':popover-open').getByLabel('Why').fill('incident');
    await cronce.run('ledger');
    await page.locator('#recent').getByText('answered 503').waitFor();
    await press(page, 'Pause it');
    await sees(page, 'Paused by the-admin');
    expect((await cronce.get('/v1/schedules/ledger')).paused.note).toBe('incident');

    await page.goto(cronce.url);
    await page.getByRole('link', { name: '#money' }).click();
    await page.getByLabel('Search schedules').fill('led');
    await page.keyboard.press('Enter');
    await page.waitForURL(/\?search=led&tag=money$/);
    expect(await page.locator('tbody tr').count()).toBe(1);
  });

  test('an occurrence is followed, cancelled, noted, and run for its date after the risk is accepted', async ({
    scope,
  }) => {
    await cronce.put('export', {
      ...NEVER,
      description: HOSTILE,
      action: command(['sh', '-c', 'echo "$0"; sleep 600', HOSTILE]),
    });
    const page = await open(scope, 'schedules/export', { role: 'operator' });
    await press(page, 'Run export now');
    await press(page, 'Run it');
    await page.locator('pre').getByText(HOSTILE).waitFor();
    await press(page, 'Cancel it');
    await sees(page, 'It was cancelled: cancelled by the-operator.');
    await sees(page, 'It may have taken effect');
    await page.getByLabel('What you found').fill(HOSTILE);
    await press(page, 'Save note');
    await page.getByRole('link', { name: 'Run for this date' }).click();
    await sees(page, 'The work could be done twice');
    await page.getByLabel('I have checked').check();
    await press(page, 'Run it');
    await press(page, 'Cancel it');
    const [original, rerun] = await cronce.recorded('export', 'cancelled', 2);
    expect([original.note.text, rerun.for]).toEqual([HOSTILE, original.id]);
    await page.goto(`${cronce.url}/schedules/export`);
    expect(await page.locator('main img').count()).toBe(0);
  });

  test('a viewer is offered nothing to press, and sees no credential', async ({ scope }) => {
    await cronce.put('guarded', { ...NEVER, action: http(`${receiver.url}/?token=first-credential`) });
    await cronce.put('guarded', { ...NEVER, action: http(`${receiver.url}/?token=second-credential`) });
    const page = await open(scope, 'schedules/guarded', { role: 'viewer' });
    expect(await page.locator('main button').allTextContents()).toEqual(['Filter']);
    expect(await page.content()).not.toContain('-credential');
  });

  test('it works by keyboard, and says so when it is out of date', async ({ scope }) => {
    const server = await startCronce(scope);
    await server.put('only', { ...NEVER, action: command('true') });
    const page = await openPage(scope, browser, `${server.url}/schedules/only`);
    for (const key of ['Tab', 'Enter', 'Tab']) await page.keyboard.press(key);
    expect(page.url()).toBe(`${server.url}/schedules/only#content`);
    expect(await page.locator('main :focus').count()).toBe(1);
    for (const name of ['Run only now', 'Run it']) {
      const focused = () =>
        page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
      await eventually(async () => (await page.keyboard.press('Tab'), (await focused()) === name));
      await page.keyboard.press('Enter');
    }
    await sees(page, 'It succeeded');
    await server.stop('SIGTERM');
    await sees(page, 'This page is out of date');
  });

  test.for(SCREENS)(
    'on %s every page fits, and passes the accessibility rules of axe',
    async ([, options], { scope }) => {
      const failed = await cronce.perform(
        {
          type: 'steps',
          steps: [
            { name: 'one', action: command('seq 3') },
            { name: 'two', action: command('exit 1') },
          ],
        },
        { tags: ['x'], at: undefined, cron: '@hourly' },
      );
      await cronce.call('PUT', '/v1/limits/crm', { concurrent: 20, rate: '100/s' });
      const page = await open(scope, '', options);
      await expectUsable(page, cronce.url, [
        '',
        'occurrences',
        'waiting',
        `schedules/${failed.schedule}`,
        `occurrences/${failed.id}`,
        `occurrences/${failed.id}/run`,
        'new',
        'schedules/absent',
        'sign-in',
      ]);
    },
  );
});
