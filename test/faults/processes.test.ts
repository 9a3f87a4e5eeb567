import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { command, http, NEVER, startCronce } from '../support/cronce.ts';
import { isAlive } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { raceChanges } from './harness/faults.ts';
import { HARMS, POINTS } from './harness/member.ts';
import { verify } from './harness/verify.ts';
import { createWorld } from './harness/world.ts';

describe.concurrent('processes', { timeout: 240_000 }, () => {
  test.for(HARMS)('%s at every point breaks no promise', async (how, { scope }) => {
    const world = await createWorld(scope, { lease: '2s' });
    for (const [index, point] of POINTS.entries())
      await eventually(() => world.members[index % 3].harm(point, how, 3000), 60_000);
    expect((await verify(world)).violations).toEqual([]);
  });

  test("by default, a dead instance's occurrence is lost within 30 s, its command dies, and overlap is freed", async ({
    scope,
  }) => {
    const redis = await startRedis(scope);
    const doomed = await startCronce(scope, { redis });
    const file = join(scope.folder(), 'pid');
    await doomed.put('long', {
      every: '1s',
      action: command(`[ -e ${file} ] || { sleep 600 & echo $! >${file}; wait; }`),
    });
    const pid = await eventually(() => Number(readFileSync(file, 'utf8')));
    const survivor = await startCronce(scope, { redis, prefix: doomed.prefix });
    await doomed.stop('SIGKILL');
    const killedAt = Date.now();
    await eventually(() => !isAlive(pid));
    const [lost] = await survivor.recorded('long', 'lost');
    expect(lost).toMatchObject({
      instance: doomed.instance,
      failure: { code: 'instance_died', class: 'transient', effect: 'possible' },
    });
    expect(Date.parse(lost.finishedAt) - killedAt).toBeLessThan(30_000);
    await survivor.recorded('long', 'succeeded');
  });

  test('an instance that was taken for dead comes back, holds overlap again, and replaces "lost" with the truth', async ({
    scope,
  }) => {
    const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
    const frozen = await startCronce(scope, { redis, args: ['--lease', '2s'] });
    await frozen.put('slow', { ...NEVER, action: http(`${receiver.url}/hang`) });
    const { id } = await frozen.run('slow');
    await eventually(() => receiver.arrivals.length === 1);
    const other = await startCronce(scope, { redis, prefix: frozen.prefix, args: ['--lease', '2s'] });
    frozen.child.kill('SIGSTOP');
    await other.recorded('slow', 'lost');
    frozen.child.kill('SIGCONT');
    await eventually(() => redis.admin.zscore(`{${frozen.prefix}}:held:${frozen.instance}`, id));
    expect((await other.request('POST', '/v1/schedules/slow/run')).status).toBe(409);
    receiver.release();
    expect(await other.recorded('slow', 'succeeded')).toMatchObject([{ id }]);
    expect((await other.request('POST', '/v1/schedules/slow/run')).status).toBe(202);
  });

  test('instances whose clocks are minutes apart, and step, miss nothing', async ({ scope }) => {
    const world = await createWorld(scope, { periods: [3] });
    for (const skews of [
      [-300, 0, 300],
      [300, -600, 0],
    ]) {
      await Promise.all(world.members.map((member, index) => member.setClock(skews[index] * 1000)));
      await world.firing();
    }
    const { violations, outcomes } = await verify(world);
    expect([violations, Object.keys(outcomes).toSorted()]).toEqual([[], ['failed', 'succeeded']]);
  });

  test('edits, pauses, deletes and runs that race a due instant break no promise', async ({ scope }) => {
    const world = await createWorld(scope, { schedules: 10 });
    let turn = 0;
    const pick = (choices) => choices[((turn++ * 13) % 101) % choices.length];
    for (let second = 0; second < 8; second++) await raceChanges({ world, pick });
    expect((await verify(world)).violations).toEqual([]);
  });
});

test('a rolling restart under load loses and misses nothing', async ({ scope }) => {
  const world = await createWorld(scope, { schedules: 1000, periods: [5], lease: '15s' });
  for (const member of world.members) {
    await member.restart('SIGTERM');
    await world.firing();
  }
  const { violations, outcomes } = await verify(world);
  expect([violations, Object.keys(outcomes).toSorted()]).toEqual([[], ['failed', 'succeeded']]);
});

test('a target that hangs with thousands of occurrences holds up no other schedule', async ({ scope }) => {
  const [hanging, healthy] = [await startReceiver(scope), await startReceiver(scope)];
  const cronce = await startCronce(scope, { args: ['--concurrency', '3000'] });
  // Time enough to register and load them all, or the last would not be in line yet.
  const at = new Date(Date.now() + 10_000).toISOString();
  const crowd = Array.from({ length: 5000 }, (_, index) => ({
    name: `crowd-${index}`,
    at,
    action: http(`${hanging.url}/hang`),
  }));
  await cronce.post('/v1/apply', {
    schedules: [...crowd, { name: 'last-in-line', at, action: http(healthy.url) }],
  });
  await eventually(() => hanging.arrivals.length >= 2700 && healthy.arrivals.length === 1);
  // It did not wait its turn behind the crowd, and there is still room after the crowd has taken all that it may.
  expect(hanging.arrivals.filter((arrival) => arrival.at < healthy.arrivals[0].at).length).toBeLessThan(1000);
  expect((await cronce.perform(http(healthy.url))).outcome).toBe('succeeded');
  expect(hanging.arrivals.length).toBeLessThan(2710);
});
