import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { createScheduler } from '../../src/index.ts';

export const handler = (name, data) => ({ type: 'handler', handler: name, data });

export async function openScheduler(scope, redis, options = {}) {
  const scheduler = await createScheduler({
    redis: redis.url,
    prefix: randomUUID(),
    log: pino({ enabled: false }),
    ...options,
  });
  scope.defer(() => scheduler.close({ drain: '0s' }));
  return scheduler;
}
