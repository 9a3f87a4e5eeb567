import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    testTimeout: 90_000,
    hookTimeout: 60_000,
    // Most tests wait for real instants, and leave the processor idle meanwhile.
    maxWorkers: 2,
    maxConcurrency: 3,
  },
});
