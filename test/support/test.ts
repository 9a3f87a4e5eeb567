import { afterAll, test as base } from 'vitest';
import { Scope } from './scope.ts';

/** A test with a `scope` of its own. */
export const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Vitest reads a fixture's needs from this pattern.
  scope: async ({}, use) => {
    const scope = new Scope();
    await use(scope);
    await scope.close();
  },
});

/** A scope for all the tests in a file. */
export function fileScope() {
  const scope = new Scope();
  afterAll(() => scope.close());
  return scope;
}
