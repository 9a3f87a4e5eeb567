import { Queue } from 'bullmq';
import { expect } from 'vitest';
import { HOUR } from '../../src/model/duration.ts';
import { scheduledId } from '../../src/model/occurrence-id.ts';
import { Backlog } from '../../src/scheduler/firing/backlog.ts';
import { scheduledTicket } from '../../src/scheduler/firing/ticket.ts';
import { moveCursor, startOffice } from '../recovery/support.ts';
import { http } from '../support/cronce.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

test.for([
  ['default', 1],
  ['unserved', 0],
])(
  'after a miss in the pool %s, the open instant starts %i times without a second batch',
  async ([pool, fired], { scope }) => {
    const { cronce, redis, receiver, keysOf } = await startOffice(scope);
    const queue = new Queue('default', { connection: { port: redis.port }, prefix: '{office}:bull' });
    scope.defer(() => queue.close());
    await queue.setGlobalRateLimit(1, HOUR);
    const latest = Math.floor(Date.now() / 1000) * 1000 - 10_000;
    const startAt = new Date(latest - 2 * HOUR);
    await cronce.put('late', { every: '1h', startAt, pool, action: http(receiver.url) });
    await moveCursor(redis.admin, '{office}', 'late', startAt.getTime(), 0, pool);

    expect(await cronce.recorded('late', 'missed')).toMatchObject([{ count: 2 }]);
    if (fired) await cronce.recorded('late', 'succeeded');
    else
      await eventually(
        async () => Number(await redis.admin.zscore('{office}:due:unserved', 'late')) === latest,
      );
    await cronce.stop('SIGTERM');
    expect(keysOf('late')).toEqual(fired ? [scheduledId('late', latest)] : []);
  },
);

test.for([
  ['reaches the open instant', 9.5, { count: 8, next: 9 * HOUR }],
  ['stays a miss if the clock steps back', 1, { count: 2, next: 3 * HOUR }],
])('a stretch of misses that has waited for its turn %s', ([, takenAt, move]) => {
  const timing = { every: '1h', timezone: 'UTC', enabled: true, startWithin: '1h' };
  const definition = { name: 'late', ...timing, timeout: '1m', tags: [] };
  let now = 3.5 * HOUR;
  const backlog = new Backlog({ now: () => now, monotonic: () => now }, 10, { onDue() {} });
  const stored = { row: { definition }, state: { cursor: { at: HOUR } } };
  backlog.add([scheduledTicket(stored, { now, resetThrough: 0, whyMissed: () => 'overload' })]);
  now = takenAt * HOUR;
  expect(backlog.take(new Map([[backlog.lanes.get(undefined), 1]]))).toMatchObject([
    { verdict: { outcome: 'missed' }, request: { move } },
  ]);
});
