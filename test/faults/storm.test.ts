import { describe, expect } from 'vitest';
import { http } from '../support/cronce.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { restoreSnapshot } from './harness/faults.ts';
import { storm } from './harness/storm.ts';
import { verify } from './harness/verify.ts';
import { createWorld } from './harness/world.ts';

test.concurrent.for(['Redis with AOF', 'Redis with snapshots', 'Valkey'])(
  'a seeded storm on %s breaks no promise',
  { timeout: 300_000 },
  async (store, { scope }) => {
    const world = await createWorld(scope, { store, waiting: true });
    const inflicted = await storm(world, { seed: store.length, count: 15 });
    const { violations, occurrences, caughtUp } = await verify(world);
    console.log(
      `${store}: ${occurrences} occurrences, ${caughtUp} caught up, ${Object.values(inflicted).reduce((sum, each) => sum + each)} faults`,
    );
    expect(violations).toEqual([]);
  },
);

const doubles = async (world) =>
  (await verify(world)).violations.filter((violation) => violation.startsWith('arrived twice'));

describe.concurrent('the harness can fail', { timeout: 240_000 }, () => {
  test.for([undefined, 'guard'])(
    'a frozen instance wakes with a stale batch (rule taken out: %s)',
    async (SABOTAGE, { scope }) => {
      const world = await createWorld(scope, { periods: [4], env: { SABOTAGE } });
      const isDoubled = () => [...world.receiver.arrivals.values()].some(({ count }) => count > 1);
      // A batch is stale only if another instance takes it over during the freeze, and that is up to the machine.
      for (let left = SABOTAGE ? 8 : 2; left > 0 && !isDoubled(); left--) {
        // All of them, since BullMQ may give every batch to the same one.
        const frozen = await Promise.all(
          world.members.map((member) => member.harm('before the claim', 'SIGSTOP', 2500)),
        );
        expect(frozen).toContain(true);
      }
      expect((await doubles(world)).length > 0).toBe(SABOTAGE !== undefined);
    },
  );

  test.for([undefined, 'reset'])(
    'Redis comes back from a snapshot (rule taken out: %s)',
    async (SABOTAGE, { scope }) => {
      const world = await createWorld(scope, {
        store: 'Redis with snapshots',
        periods: [4],
        env: { SABOTAGE },
      });
      await eventually(
        async () => (await world.api.all('/v1/occurrences', { outcome: 'running' })).length === 0,
      );
      await restoreSnapshot(world, world.firing);
      expect((await doubles(world)).length > 0).toBe(SABOTAGE !== undefined);
    },
  );

  test.for([undefined, 'roll call'])(
    'the one instance that knows of a forgotten claim is dead (rule taken out: %s)',
    async (SABOTAGE, { scope }) => {
      const world = await createWorld(scope, {
        store: 'Redis with snapshots',
        schedules: 0,
        lease: '10s',
        env: { SABOTAGE },
      });
      const [[redis], [first, second, claimant]] = [world.store.nodes, world.members];
      await world.api.put('once', {
        at: new Date(Date.now() + 2500).toISOString(),
        action: http(`${world.receiver.url}/ok`),
      });
      await redis.admin.save();
      // Meanwhile the others see nothing, so they will testify that nothing is missing.
      const mends = [first, second].map(({ proxy }) => (proxy.cut(), proxy.silence()));
      await eventually(() => world.receiver.arrivals.size === 1);
      await Promise.all([claimant.cronce.stop('SIGKILL'), redis.kill()]);
      await redis.start();
      for (const mend of mends) mend();
      await world.api.recorded('once', 'succeeded,lost');
      expect([...world.receiver.arrivals.values()][0].count).toBe(SABOTAGE ? 2 : 1);
    },
  );
});
