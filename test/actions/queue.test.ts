import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { expect } from 'vitest';
import { IDENTITY, openActions, row } from '../support/actions.ts';
import { startCutter } from '../support/cutter.ts';
import { freePort } from '../support/process.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const shared = fileScope();
const redis = await startRedis(shared);
const connection = new Redis(redis.url, { maxRetriesPerRequest: null });
shared.defer(() => connection.disconnect());
const { perform } = openActions(shared, { redis: redis.url });
const queue = (name, fields = {}) => ({ type: 'queue', queue: name, ...fields });

test("it adds one job with one attempt, whose id is the occurrence's", async () => {
  const action = queue('mail', { name: 'digest', data: { day: '{{scheduledDate}}' } });
  expect((await perform(action)).result).toEqual({ jobId: IDENTITY.key, duplicate: false });
  expect((await perform(action)).result).toEqual({ jobId: IDENTITY.key, duplicate: true });
  expect(await new Queue('mail', { connection }).getWaiting()).toMatchObject([
    { id: IDENTITY.key, name: 'digest', data: { day: '2027-01-06' }, opts: { attempts: 1 } },
  ]);
});

test('a lost reply does not add the job again, though a worker has run and removed it', async ({ scope }) => {
  const ran = [];
  const worker = new Worker('cut', async ({ id }) => void ran.push(id), {
    connection,
    prefix: 'own',
    removeOnComplete: { count: 0 },
  });
  scope.defer(() => worker.close());
  const cutter = await startCutter(scope, redis.port, 'marked-data');
  const via = { connection: `redis://127.0.0.1:${cutter.port}`, prefix: 'own' };
  expect(row(await perform(queue('cut', { ...via, data: 'marked-data' })))).toBe(
    'failed disconnected transient possible',
  );
  expect(row(await perform(queue('cut', via), undefined, { ...IDENTITY, key: 'next' }))).toBe('succeeded');
  await eventually(() => ran.includes('next'));
  expect([ran, cutter.sent]).toEqual([[IDENTITY.key, 'next'], 1]);
});

test('what Redis refuses had no effect', async ({ scope }) => {
  const other = await startRedis(scope, {
    args: ['--maxmemory', '1', '--user', 'app', 'on', '>app', '~*', '+@all'],
  });
  const failure = async (url) => row(await perform(queue('mail', { connection: url })));
  expect(await failure(other.url)).toBe('failed unavailable transient none');
  expect(await failure(other.url.replace('//', '//app:wrong@'))).toBe('failed unauthorized permanent none');
  expect(await failure(`redis://127.0.0.1:${await freePort()}`)).toBe('failed unavailable transient none');
});

test('beside the private Redis it needs a connection', async ({ scope }) => {
  expect(row(await openActions(scope).perform(queue('mail')))).toBe('failed misconfigured permanent none');
});
