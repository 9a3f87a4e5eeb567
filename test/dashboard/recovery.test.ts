import { expect } from 'vitest';
import { startOffice } from '../recovery/support.ts';
import { startBrowser } from '../support/browser.ts';
import { command, http, NEVER } from '../support/cronce.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { crowd, soon } from '../waiting/support.ts';
import { expectUsable, openPage, press, SCREENS, sees } from './support.ts';

const shared = fileScope();
const [browser, office] = await Promise.all([startBrowser(shared), startOffice(shared)]);
const { cronce, receiver } = office;
const open = (scope, path, options = {}) => openPage(scope, browser, `${cronce.url}/${path}`, options);
const follow = (page, name) => page.getByRole('link', { name }).first().click();

test('from the overview, a catch-up is previewed, started, followed and stopped, and the rest acknowledged', async ({
  scope,
}) => {
  const own = await startOffice(scope);
  const ids = await own.outage('hourly', 6);
  const doubtful = crowd('customer', 60, { at: soon(), action: http(`${own.receiver.url}/status/500`) });
  await own.cronce.post('/v1/apply', { schedules: doubtful });
  await eventually(async () => (await own.cronce.get('/v1/status')).totals.unresolved === 66);
  const page = await openPage(scope, browser, own.cronce.url);
  expect(await page.locator('#unresolved .trouble').allInnerTexts()).toEqual([
    expect.stringMatching(/60 occurrences.*answered 500.*may have taken effect/s),
    expect.stringMatching(/hourly 6 occurrences.*had no effect/s),
  ]);

  await follow(page, 'Catch up…');
  await sees(page, '6 occurrences to run');
  await page.locator('#left').getByText('may have taken effect').first().waitFor();
  own.hang.add(ids[2]);
  await page.getByLabel('tag').fill('other');
  expect(await page.locator('#start').isDisabled()).toBe(true);
  await page.getByLabel('tag').fill('');
  await page.reload();
  await page.getByRole('button', { name: /^Start the catch-up of/ }).click();
  await sees(page, 'Running: 2 of 6 succeeded');
  await press(page, 'Stop it');
  own.release();
  await sees(page, 'Stopped by admin: 3 of 6 succeeded, 3 not run');
  await follow(page, 'Acknowledge the rest');
  await sees(page, 'Acknowledge 63 occurrences?');
  await page.getByLabel('Why').fill('refunded');
  await press(page, 'Acknowledge them');
  await page.locator('#recent').getByText('admin acknowledged it (refunded)').first().waitFor();
  expect(await page.locator('#unresolved').count()).toBe(0);

  await follow(page, 'Audit');
  await page.getByLabel('type').selectOption('catch_up_stopped');
  await press(page, 'Filter');
  await page.waitForURL(/audit\?type=catch_up_stopped$/);
  const file = await page.request.get(
    new URL(await page.getByRole('link', { name: 'Download' }).getAttribute('href'), own.cronce.url).href,
  );
  expect((await file.text()).trim().split('\n')).toHaveLength(2);
});

test('a stretch opens into its occurrences, and each is run or acknowledged by itself', async ({ scope }) => {
  const ids = await office.outage('six', 6);
  const page = await open(scope, `occurrences/${ids[0]}`);
  const row = (index) => page.locator('#stretch tbody tr').nth(index);
  await row(3).getByRole('link', { name: 'Run' }).click();
  await press(page, 'Run it');
  await sees(page, 'It succeeded');
  await page.goto(`${cronce.url}/occurrences/${ids[0]}`);
  await row(1)
    .getByRole('button', { name: /^Acknowledge / })
    .first()
    .click();
  await page.locator(':popover-open').getByRole('button', { name: 'Acknowledge it' }).click();
  await sees(page, '4 of 6 unresolved');
  expect(office.keysOf('six')).toEqual([ids[3]]);
  expect(await row(0).innerText()).toContain('Unresolved');
});

test('a mistake is explained beside its field, and what was typed is kept', async ({ scope }) => {
  await cronce.put('typed', { ...NEVER, timezone: 'America/New_York', action: http(`${receiver.url}/hang`) });
  const page = await open(scope, 'schedules/typed');
  const invalid = () =>
    page.locator('[aria-invalid]').evaluateAll((inputs) => inputs.map(({ name, value }) => [name, value]));
  await press(page, 'Pause typed');
  await page.getByLabel('Why').fill('audit week');
  await page.getByLabel('Until (Asia/Tokyo)', { exact: true }).fill('tomorrow');
  await press(page, 'Pause it');
  await page.locator('small.error').getByText('is not a date').waitFor();
  expect([await invalid(), await page.getByLabel('Why').inputValue()]).toEqual([
    [['until', 'tomorrow']],
    'audit week',
  ]);
  await page.getByLabel('Until (Asia/Tokyo)').fill('2100-01-01 09:00');
  await press(page, 'Pause');
  await page.locator('.changes').getByText('until Fri 2100-01-01 09:00 Asia/Tokyo').waitFor();

  const { id } = await cronce.run('typed');
  await press(page, 'Run typed now');
  await press(page, 'Run it');
  await page.getByRole('alert').getByText('is still running').waitFor();
  await page.getByRole('heading', { name: 'History' }).waitFor();

  await page.goto(`${cronce.url}/occurrences/${id}`);
  await cronce.post(`/v1/occurrences/${id}/note`, { note: 'theirs' });
  await page.getByLabel('What you found').fill('mine');
  await press(page, 'Save note');
  await page.locator('small.error').getByText('"theirs"').waitFor();
  expect(await invalid()).toEqual([['note', 'mine']]);
  await press(page, 'Save note');
  await eventually(async () => (await cronce.get(`/v1/occurrences/${id}`)).note.text === 'mine');

  await page.goto(`${cronce.url}/occurrences?schedule=typed+`);
  expect(await page.locator('tbody tr').count()).toBe(1);
  await page.goto(`${cronce.url}/occurrences?schedule=a+b&tag=kept`);
  expect([await invalid(), await page.getByLabel('tag').inputValue()]).toEqual([
    [['schedule', 'a b']],
    'kept',
  ]);
});

test('a link with dates gives the same records in any zone', async ({ scope }) => {
  await cronce.put('dated', { at: '2020-06-01T20:00:00Z', action: command('true') });
  const page = await open(scope, 'occurrences?schedule=dated');
  for (const edge of ['since', 'until']) await page.getByLabel(`${edge} (Asia/Tokyo)`).fill('2020-06-02');
  await press(page, 'Filter');
  await page.waitForURL(/zone=/);
  const abroad = await openPage(scope, browser, page.url(), { timezoneId: 'America/Los_Angeles' });
  await abroad.locator('tbody tr').waitFor();
  await abroad.getByLabel('since (Asia/Tokyo)').waitFor();
});

test('live output keeps a selection, and a cancel shows at once', async ({ scope }) => {
  await cronce.put('chatty', {
    ...NEVER,
    action: command("trap '' TERM; while :; do date +%N; sleep 0.2; done"),
  });
  const { id } = await cronce.run('chatty');
  const page = await open(scope, `occurrences/${id}`);
  await page.locator('pre').selectText();
  const selected = () => page.evaluate(() => getSelection().toString());
  const before = await selected();
  for (let round = 0; round < 2; round++) await page.waitForResponse(page.url());
  expect([await selected(), before.length > 0]).toEqual([before, true]);
  await press(page, 'Cancel it');
  await sees(page, 'admin has asked to stop it');
});

test.for(SCREENS)(
  'on %s the pages for recovery fit, and pass the rules of axe',
  async ([screen, options], { scope }) => {
    const name = screen.replaceAll(' ', '-');
    const ids = await office.outage(name, 3, { tags: ['shown'] });
    office.refuse.set(ids[1], 401);
    const { id } = await office.catchUp({ schedule: name });
    await cronce.post('/v1/tags/shown/pause', { from: '1d' });
    const paths = [
      '',
      '?tag=shown',
      'catch-up',
      `catch-ups/${id}`,
      'ack',
      'audit',
      'pause?tag=shown',
      'occurrences?unresolved=true',
    ];
    await expectUsable(await open(scope, '', options), cronce.url, [
      ...paths,
      `occurrences/${ids[0]}`,
      `schedules/${name}`,
    ]);
  },
);
