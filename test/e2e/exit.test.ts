import { expect } from 'vitest';
import { startCronce } from '../support/cronce.ts';
import { test } from '../support/test.ts';

test('a server that has stopped exits, even if a library has left a handle open', async ({ scope }) => {
  const leak = encodeURIComponent('setInterval(() => {}, 1000)');
  const cronce = await startCronce(scope, { node: ['--import', `data:text/javascript,${leak}`] });
  expect(await cronce.stop('SIGTERM')).toBe(0);
});
