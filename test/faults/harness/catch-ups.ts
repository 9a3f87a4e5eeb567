import { setTimeout as sleep } from 'node:timers/promises';
import { http } from '../../support/cronce.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eventually } from '../../support/wait.ts';

/**
 * Adds schedules whose receiver refuses each key at first, with no effect. Every instance keeps starting catch-ups of
 * them, and reruns by hand, without force. The receiver must never do the work of a key twice.
 */
export async function startCatchingUp(scope, world) {
  const [refused, worked, broken] = [new Set(), new Set(), []];
  const receiver = await startReceiver(scope, {
    answer({ key }, response) {
      if (!refused.has(key)) return refused.add(key) && response.writeHead(401).end();
      if (worked.has(key)) broken.push(['worked twice without force', key]);
      worked.add(key);
    },
  });
  const schedules = Array.from({ length: 4 }, (_, index) => ({
    name: `owing${index}`,
    tags: ['owing'],
    every: '1s',
    recovery: 'manual',
    overlap: index % 2 ? 'allow' : 'skip',
    timeout: '10s',
    action: http(receiver.url),
  }));
  const apply = (fields) =>
    eventually(() =>
      world.api.post('/v1/apply', { schedules: schedules.map((each) => ({ ...each, ...fields })) }),
    );
  await apply();

  let racing = true;
  scope.defer(() => (racing = false));
  async function race(member, turn) {
    const key = [...refused].at(-1 - turn);
    // A request that fails is as good a test as one that works, and a frozen instance may never answer.
    const requests = [
      member.cronce.post('/v1/catch-up', { tag: 'owing' }),
      key && turn === 0 && member.cronce.run(key.split('@')[0], { for: key }),
    ];
    await Promise.race([Promise.allSettled(requests), sleep(5000)]);
  }
  const racer = (async () => {
    for (let round = 0; racing; round++) {
      await Promise.all(world.members.map((member, index) => race(member, (round + index) % 5)));
      await sleep(700);
    }
  })();

  /** Returns how many occurrences were caught up. */
  async function verify(report) {
    const before = worked.size;
    await apply();
    await eventually(() => worked.size > before, 60_000).catch(() =>
      report('nothing is caught up', 'after 60 s'),
    );
    racing = false;
    await racer;
    await apply({ enabled: false });
    const underWay = async () =>
      (await world.api.all('/v1/catch-ups')).filter(({ finishedAt }) => !finishedAt);
    await eventually(async () => (await underWay()).length === 0, 90_000).catch(async () =>
      report('a catch-up never ends', JSON.stringify(await underWay())),
    );
    for (const { id, resolution } of await world.api.all('/v1/occurrences', {
      tag: 'owing',
      trigger: 'schedule',
    }))
      if (resolution?.type === 'run' && !worked.has(id)) report('resolved, but never done', id);
    for (const violation of broken) report(...violation);
    return worked.size;
  }
  return { verify };
}
