import { chromium } from 'playwright-core';
import which from 'which';

export async function startBrowser(scope) {
  const executablePath = (await which('chromium', { nothrow: true })) ?? (await which('chromium-browser'));
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  scope.defer(() => browser.close());
  return browser;
}
