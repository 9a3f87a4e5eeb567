import { pino } from 'pino';
import { expect } from 'vitest';
import { createScheduler } from '../../src/index.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

// In a file of its own, since it blocks the event loop.
test('a crowd that is slow to start is claimed as it can be started, and none goes stale', async ({
  scope,
}) => {
  const render = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  const scheduler = await createScheduler({
    redis: (await startRedis(scope)).url,
    lease: '6s',
    handlers: Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`render${n}`, render])),
    log: pino({ enabled: false }),
  });
  scope.defer(() => scheduler.close());
  const outcomes = [];
  scheduler.events.on('finished', ({ outcome }) => outcomes.push(outcome));
  const at = new Date(Date.now() + 2000).toISOString();
  // Half for one handler, and the rest spread over many.
  const action = (n) => ({ type: 'handler', handler: `render${n < 300 ? 0 : n % 60}` });
  await scheduler.apply({
    schedules: Array.from({ length: 600 }, (_, n) => ({ name: `s${n}`, at, action: action(n) })),
  });
  await eventually(() => outcomes.length === 600);
  expect(outcomes.filter((outcome) => outcome !== 'succeeded')).toHaveLength(0);
});
