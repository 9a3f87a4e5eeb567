import { expect } from 'vitest';
import { setAsideScript } from '../../src/store/firing/due.ts';
import { startOffice } from '../recovery/support.ts';
import { http, NEVER } from '../support/cronce.ts';
import { startStore } from '../support/store.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const queued = async ({ admin }, pool) => admin.zunion(2, `{office}:due:${pool}`, `{office}:planned:${pool}`);

test('a queued run that has no record is dropped, and is no problem', async ({ scope }) => {
  const { cronce, redis, receiver } = await startOffice(scope);
  await cronce.put('billing', { ...NEVER, action: http(receiver.url) });
  await redis.admin.zadd('{office}:due:default', Date.now(), 'billing@manual-aborted');
  await eventually(async () => (await queued(redis, 'default')).length === 1);
  expect([await queued(redis, 'default'), await redis.admin.exists('{office}:unreadable')]).toEqual([
    ['billing'],
    0,
  ]);
});

test('it stays if its record has been written since it was read', async ({ scope }) => {
  const { cronce, redis, receiver } = await startOffice(scope);
  await cronce.put('billing', { ...NEVER, pool: 'later', action: http(receiver.url) });
  const { id } = await cronce.run('billing');
  const store = await startStore(scope, redis, 'office');
  await store.run(setAsideScript, { pool: 'later', member: id, version: 0, stray: true });
  expect(await queued(redis, 'later')).toContain(id);
});
