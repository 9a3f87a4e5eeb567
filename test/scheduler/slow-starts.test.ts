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
    lease: '9s',
    handlers: { render },
    log: pino({ enabled: false }),
  });
  scope.defer(() => scheduler.close());
  const outcomes = [];
  scheduler.events.on('finished', ({ outcome }) => outcomes.push(outcome));
  const at = new Date(Date.now() + 2000).toISOString();
  const action = { type: 'handler', handler: 'render' };
  await scheduler.apply({
    schedules: Array.from({ length: 600 }, (_, n) => ({ name: `s${n}`, at, action })),
  });
  await eventually(() => outcomes.length === 600);
  expect(outcomes.filter((outcome) => outcome !== 'succeeded')).toHaveLength(0);
});
