import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    testTimeout: 90_000,
    hookTimeout: 60_000,
    // Most tests wait for real instants, and leave the processor idle meanwhile.
    maxWorkers: 2,
    maxConcurrency: 3,
    // Otherwise a test that starts would clear the spies of those that run beside it.
    clearMocks: false,
    // Where a private store keeps its second witness.
    env: { XDG_STATE_HOME: join(tmpdir(), 'cronce-test-state') },
  },
});
