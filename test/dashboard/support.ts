import axe from 'axe-core';
import { expect } from 'vitest';
import { TOKEN } from '../support/cronce.ts';

/** A signed-in page. Whatever it logs as an error, or loads from elsewhere, fails the test. */
export async function openPage(scope, browser, url, { token = TOKEN, ...options } = {}) {
  const context = await browser.newContext({ timezoneId: 'Asia/Tokyo', ...options });
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (message) =>
      message.type() === 'error' && !message.text().includes('Failed to load') && faults.push(message.text()),
  );
  page.on(
    'request',
    (request) => request.url().startsWith('http://127.0.0.1:') || faults.push(request.url()),
  );
  scope.defer(async () => (await context.close(), expect(faults).toEqual([])));
  await page.goto(url);
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return page;
}

export const sees = (page, text) => page.getByText(text).first().waitFor();
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

export const SCREENS = [
  ['a desktop', { viewport: { width: 1280, height: 800 }, colorScheme: 'light' }],
  ['a phone in dark mode', { viewport: { width: 360, height: 740 }, colorScheme: 'dark' }],
];

/** Each page fits the screen, and passes the accessibility rules of axe. */
export async function expectUsable(page, url, paths) {
  for (const path of paths) {
    await page.goto(`${url}/${path}`);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(`axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21aa'] })`);
    expect(
      violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      path,
    ).toEqual([]);
    expect(
      await page.evaluate(() => document.documentElement.scrollWidth - innerWidth),
      path,
    ).toBeLessThanOrEqual(0);
  }
}
