import { expect } from 'vitest';
import { startOffice } from '../recovery/support.ts';
import { startBrowser } from '../support/browser.ts';
import { command } from '../support/cronce.ts';
import { fileScope, test } from '../support/test.ts';
import { expectUsable, openPage, press, SCREENS, sees } from './support.ts';

const shared = fileScope();
const [browser, { cronce }] = await Promise.all([startBrowser(shared), startOffice(shared)]);
const action = command('true');
await cronce.put('payroll', {
  cron: '0 9 25 * *',
  startAt: '2100-12-01',
  calendar: 'gb-eng',
  roll: 'preceding',
  action,
});
await cronce.put('awkward', { cron: '0 9 15W,LW * *', action });

test("a schedule's page shows its coming months, and why a date moved", async ({ scope }) => {
  const page = await openPage(scope, browser, `${cronce.url}/schedules/payroll`);
  await page.goto(`${cronce.url}/schedules/payroll`);
  await sees(page, '25 Dec is closed: Christmas Day. It moves to 24 Dec');
  expect(
    await page.locator('#months .fires').evaluateAll((days) => days.map((day) => day.dataset.date)),
  ).toEqual(['2100-12-24', '2101-01-25', '2101-02-25']);
});

test('the form previews a whole timing, and keeps it', async ({ scope }) => {
  const page = await openPage(scope, browser, cronce.url);
  await page.goto(`${cronce.url}/schedules/payroll/edit`);
  await page.locator('[name=roll]').selectOption('following');
  await sees(page, '25 Dec is closed: Christmas Day. It moves to 29 Dec');
  await page.locator('[name=roll]').selectOption('preceding');
  await page.locator('[name=description]').fill('Salaries');
  await press(page, 'Save');
  await page.locator('#months').waitFor();
  expect(await cronce.get('/v1/schedules/payroll')).toMatchObject({
    description: 'Salaries',
    nextAt: '2100-12-24T09:00:00.000Z',
  });
});

test('a calendar is defined on its page, and a mistake keeps what was typed', async ({ scope }) => {
  const page = await openPage(scope, browser, cronce.url);
  await page.goto(`${cronce.url}/calendars`);
  await page.getByLabel('Name').fill('desk');
  await page.getByLabel('Closed days').fill('2100-06-04 <b>Move</b>\n4 June');
  await press(page, 'Save');
  await sees(page, 'year first');
  expect(await page.getByLabel('Closed days').inputValue()).toContain('4 June');
  await page.getByLabel('Closed days').fill('2100-06-04 <b>Move</b>');
  await press(page, 'Save');
  await page.getByRole('link', { name: 'desk' }).waitFor();
  expect((await cronce.get('/v1/calendars/desk')).closed).toEqual([
    { date: '2100-06-04', name: '<b>Move</b>' },
  ]);
});

test.for(SCREENS)('the pages can be used on %s', async ([, screen], { scope }) => {
  const page = await openPage(scope, browser, cronce.url, screen);
  await expectUsable(page, cronce.url, [
    '',
    'calendars',
    'schedules/payroll',
    'schedules/payroll/edit',
    'schedules/awkward',
  ]);
});
