import { expect } from 'vitest';
import { startBrowser } from '../support/browser.ts';
import { command, http, NEVER, startCronce, TOKEN } from '../support/cronce.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { expectUsable, openPage, press, SCREENS, sees } from './support.ts';

const shared = fileScope();
const [browser, cronce] = await Promise.all([startBrowser(shared), startCronce(shared)]);
const URL = 'http://127.0.0.1:1/close';
const open = (scope, path, options = {}) => openPage(scope, browser, `${cronce.url}/${path}`, options);
const input = (page, label) =>
  page.getByLabel(label, { exact: true }).and(page.locator(':not([type=radio])'));
const stored = (name) => cronce.get(`/v1/schedules/${name}`);
const invalid = (page) =>
  page.locator('[aria-invalid]').evaluateAll((inputs) => inputs.map(({ name }) => name));

async function fill(page, fields) {
  for (const [label, text] of Object.entries(fields)) {
    const isChoice = await input(page, label).evaluate(({ tagName }) => tagName === 'SELECT');
    await input(page, label)[isChoice ? 'selectOption' : 'fill'](text);
  }
}

async function save(page, button = 'Save') {
  await press(page, button);
  await page.getByRole('link', { name: 'See the audit' }).waitFor();
}

test('an empty store leads to the form, which previews, marks errors by field, creates and edits', async ({
  scope,
}) => {
  const server = await startCronce(scope);
  const page = await openPage(scope, browser, server.url);
  await page.getByRole('link', { name: 'Create your first schedule' }).click();
  await fill(page, { 'Cron expression': '30 2 * * MON', 'Time zone': 'Europe/London' });
  await sees(page, 'At 02:30, only on Monday (Europe/London)');
  await sees(page, 'Asia/Tokyo');
  await fill(page, { Starts: '2100-01-01', Ends: '2100-01-05' });
  await expect
    .poll(() => page.locator('#preview li').allInnerTexts(), { timeout: 30_000 })
    .toEqual([expect.stringContaining('2100-01-04')]);
  await fill(page, { Enabled: 'no' });
  await sees(page, 'It is not enabled');
  await fill(page, { 'Cron expression': '30 25 * * *', Name: 'report', URL: 'billing.example' });
  await sees(page, 'must be 0-23');

  await press(page, 'Create');
  await sees(page, 'Nothing was saved');
  expect(await invalid(page)).toEqual(['cron', 'url']);
  await fill(page, { 'Cron expression': '30 2 * * *', URL });
  await press(page, 'Create');
  await page.getByRole('link', { name: 'Edit' }).click();
  await fill(page, { Description: 'Closes the day', 'Time zone': 'Asia/Tokyo' });
  await press(page, 'Save');
  await sees(page, 'not set → "Closes the day"');
  expect(await server.get('/v1/schedules/report')).toMatchObject({
    enabled: false,
    startAt: '2099-12-31T15:00:00.000Z',
  });
});

test('what people commonly set has an input of its own', async ({ scope }) => {
  await cronce.call('PUT', '/v1/limits/crm', { concurrent: 1 });
  const page = await open(scope, 'new');
  await fill(page, {
    Name: 'full',
    Source: 'billing',
    URL,
    Headers: 'X-Team: eu',
    'Body as JSON': '{ "n": "007" }',
    Authentication: 'oauth2',
    'Token endpoint': URL,
    'Client id': 'id',
    'Client secret': '{{secret.CLIENT}}',
    Timeout: '10m',
    'While the last one runs': 'wait',
    Limits: 'crm',
    Jitter: '30s',
    Mail: 'a@example.com',
    'Keep at most': '50',
    'Further fields, as YAML': 'alerts: { after: 2 }',
  });
  await save(page, 'Create');
  expect(await stored('full')).toMatchObject({
    source: 'billing',
    timeout: '10m',
    overlap: 'wait',
    limit: 'crm',
    jitter: '30s',
    retention: { count: 50 },
    alerts: { mail: 'a@example.com', after: 2 },
    action: {
      headers: { 'X-Team': 'eu' },
      json: { n: '007' },
      auth: { type: 'oauth2', clientSecret: '{{secret.CLIENT}}' },
    },
  });
});

test.for([
  [http(URL, { json: { n: '007', none: null }, auth: { type: 'bearer', token: 't' } }), { limit: ['crm'] }],
  [
    http(URL, { json: null, auth: { type: 'basic', username: 'u', password: ' p ' } }),
    { limit: [], alerts: {} },
  ],
  [http(URL, { body: '\nline\r\n' }), { description: 'two\nlines', classify: { 404: 'succeeded' } }],
  [http(URL, { body: '\nline', headers: {}, completion: 'response' }), { description: ' ' }],
  [
    command(['echo', 'a b']),
    { enabled: false, tags: ['a', 'b'], alerts: { after: 2, mail: ['a@example.com'] } },
  ],
  [command('\necho one\necho two\n', { env: { A: 'x=y ', B: '' }, cwd: '~' }), { startAt: '2027-01-01' }],
  [command('true', { env: { A: 'two\nlines' } }), { retention: { age: '400d' }, timezone: 'Asia/Kolkata' }],
  [{ type: 'sql', connection: '{{secret.DB}}', sql: 'SELECT $1', params: [1.5] }, { recovery: 'next' }],
])('saving the form untouched changes nothing (%#)', async ([action, fields], { scope }) => {
  await cronce.call('PUT', '/v1/limits/crm', { concurrent: 1 });
  const { revision } = await cronce.put('untouched', { ...NEVER, action, ...fields });
  await save(await open(scope, 'schedules/untouched/edit'));
  expect((await stored('untouched')).revision).toBe(revision);
});

test('nothing that is typed is dropped: it is saved, or refused beside its input', async ({ scope }) => {
  await cronce.put('strict', { cron: '0 9 1 1 *', tags: ['a'], action: http(URL) });
  const page = await open(scope, 'schedules/strict/edit');
  const more = 'Further fields, as YAML';
  for (const [label, text, cause] of [
    [more, 'action: { method: GET }', 'give it under "Action" above'],
    [more, 'timezone: Asia/Tokyo', 'timezone: is also given above'],
    [more, 'tags: [b]', 'tags: is also given above'],
    [more, 'cron: "@daily"', 'cron: is also given above'],
    [more, 'every: 1h', 'not cron and every'],
    [more, 'timout: 1m', 'did you mean "timeout"'],
    ['Headers', 'X-A: 1\nx-a: 2', 'x-a is given twice'],
    ['Body as JSON', '{ "a": 1, "a": 2 }', 'must be unique'],
  ]) {
    await fill(page, { [label]: text });
    await press(page, 'Save');
    await sees(page, cause);
    expect(await page.locator('[aria-invalid]').inputValue()).toBe(text);
    await fill(page, { [label]: '' });
  }
  expect((await stored('strict')).revision).toBe(1);
});

test('the YAML view opens with what has been typed, and refuses YAML that would be misread', async ({
  scope,
}) => {
  await cronce.put('in-yaml', { ...NEVER, action: http(URL) });
  const page = await open(scope, 'schedules/in-yaml/edit');
  await fill(page, { Headers: 'X-Team: eu' });
  await page.getByLabel('Any kind, as YAML').check();
  await eventually(async () =>
    /\/close[^]*X-Team: eu/.test(await input(page, 'Action as YAML').inputValue()),
  );
  for (const [data, cause] of [
    ['!secret X', 'Unresolved tag'],
    ['007', 'would be sent as the number 7'],
    ['7', 'has the handler "absent"'],
  ]) {
    await fill(page, { 'Action as YAML': `type: handler\nhandler: absent\ndata: ${data}` });
    await press(page, 'Save');
    await sees(page, cause);
  }
  expect((await stored('in-yaml')).revision).toBe(2);
});

test.for([false, true])(
  "a conflict shows both versions and keeps the user's (after Back: %s)",
  async (leaves, { scope }) => {
    const name = `contested-${leaves}`;
    await cronce.put(name, { ...NEVER, action: command('echo first') });
    const page = await open(scope, `schedules/${name}/edit`);
    await fill(page, { 'Shell command': 'echo mine' });
    if (leaves) await page.getByRole('link', { name: 'History' }).click();
    await cronce.put(name, { ...NEVER, action: command('echo theirs') });
    if (leaves) await page.goBack();
    await eventually(async () => (await input(page, 'Shell command').inputValue()) === 'echo mine');
    await press(page, 'Save');
    await sees(page, 'admin changed this schedule');
    expect(await page.locator('#conflict td').allInnerTexts()).toEqual([
      'action.command',
      'echo theirs',
      'echo mine',
    ]);
    expect((await stored(name)).action.command).toBe('echo theirs');
    await save(page);
    expect((await stored(name)).action.command).toBe('echo mine');
  },
);

test('an edit of a schedule that has been deleted can create it again, in its source', async ({ scope }) => {
  await cronce.put('gone', { ...NEVER, source: 'billing.yaml', action: command('true') });
  const page = await open(scope, 'schedules/gone/edit');
  await cronce.call('DELETE', '/v1/schedules/gone');
  await press(page, 'Save');
  await sees(page, 'admin deleted this schedule');
  await save(page);
  expect((await stored('gone')).source).toBe('billing.yaml');
});

test('a form that is sent twice is saved once, and both replies say so', async ({ scope }) => {
  const page = await open(scope, 'new');
  const sendTwice = () =>
    page.locator('#editor').evaluate((form) => {
      const send = () =>
        fetch(form.getAttribute('action'), { method: 'POST', body: new URLSearchParams(new FormData(form)) });
      return Promise.all([send(), send()]).then((replies) => replies.map(({ url }) => url));
    });
  const saved = Array(2).fill(`${cronce.url}/schedules/twice`);
  await fill(page, { Name: 'twice', URL });
  expect(await sendTwice()).toEqual(saved);
  await fill(page, { Description: 'another' });
  await press(page, 'Create');
  await sees(page, 'is taken by another schedule');
  await page.goto(`${cronce.url}/schedules/twice/edit`);
  await fill(page, { Description: 'edited' });
  expect(await sendTwice()).toEqual(saved);
  expect((await stored('twice')).revision).toBe(2);
});

test('a save after the session has ended says so, and can be sent again', async ({ scope }) => {
  const page = await open(scope, 'new');
  await fill(page, { Name: 'late', URL, 'Body as text': 'two\nlines' });
  await page.context().clearCookies({ name: /^cronce-(?!zone)/ });
  await press(page, 'Create');
  await sees(page, 'Nothing was saved or started');
  const [tab] = await Promise.all([
    page.waitForEvent('popup'),
    page.getByRole('link', { name: 'Sign in again' }).click(),
  ]);
  await tab.getByLabel('Token').fill(TOKEN);
  await press(tab, 'Sign in');
  await sees(tab, 'Sign out');
  await save(page, 'Send it again');
  expect((await stored('late')).action.body).toBe('two\nlines');
});

test("deleting a file's schedule warns that it will return, and then everything says who deleted it", async ({
  scope,
}) => {
  await cronce.put('filed', { ...NEVER, source: 'billing.yaml', action: command('true') });
  const page = await open(scope, 'schedules/filed');
  await page.getByRole('button', { name: 'Delete filed' }).click();
  await sees(page, 'This schedule comes from billing.yaml');
  await press(page, 'Delete it');
  await sees(page, 'filed was deleted by admin');
  await expect(stored('filed')).rejects.toThrow('it was deleted by admin at');
});

test('the form of a limit replaces no value that was not shown', async ({ scope }) => {
  await cronce.call('PUT', '/v1/limits/ledger', { concurrent: 1 });
  const page = await open(scope, 'waiting');
  await fill(page, { Name: 'ledger', Rate: '5/s' });
  await press(page, 'Save');
  await sees(page, 'save again to replace that');
  await press(page, 'Save');
  await eventually(async () => (await cronce.get('/v1/limits/ledger')).rate === '5/s');
});

test('an admin creates and revokes a token on its page', async ({ scope }) => {
  const page = await open(scope, 'tokens');
  await fill(page, { Name: 'ci', Role: 'editor' });
  await press(page, 'Create');
  await sees(page, 'needs at least one source');
  await fill(page, { Sources: 'billing', Expires: '90d' });
  await press(page, 'Create');
  const headers = { authorization: `Bearer ${await page.locator('#secret').innerText()}` };
  expect((await cronce.request('GET', '/v1/status', undefined, headers)).status).toBe(200);
  await page.getByRole('button', { name: 'Revoke ci' }).click();
  await press(page, 'Revoke it');
  await sees(page, 'There are no named tokens');
});

test.for(SCREENS)('the forms are usable on %s', async ([, options], { scope }) => {
  await cronce.put('shown', { ...NEVER, action: http(URL, { auth: { type: 'bearer', token: 't' } }) });
  await expectUsable(await open(scope, '', options), cronce.url, ['new', 'schedules/shown/edit', 'tokens']);
});

test('what the inputs cannot hold is refused, and not dropped', async ({ scope }) => {
  const auth = { type: 'oauth2', tokenUrl: URL, clientId: 'a', clientSecret: 'b', params: { audience: 'c' } };
  await cronce.put('audience', { ...NEVER, action: http(URL, { auth }) });
  const page = await open(scope, 'schedules/audience/edit');
  await page.getByLabel('HTTP request').check();
  await sees(page, 'What you wrote as YAML is left out');
  await page.locator('[name=more]').fill('paused: true');
  await press(page, 'Save');
  await sees(page, 'these inputs cannot hold');
  await sees(page, 'paused: is no part of a definition');
  expect((await stored('audience')).revision).toBe(1);
});

test('the preview says that an edit would miss a period', async ({ scope }) => {
  await cronce.put('month-end', { cron: '59 59 23 L * *', action: http(URL) });
  const page = await open(scope, 'schedules/month-end/edit');
  await page.locator('input[name=cron]').fill('0 0 1 * *');
  await sees(page, 'If you save this:');
});
