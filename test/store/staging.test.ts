import { describe, expect } from 'vitest';
import { startOffice } from '../recovery/support.ts';
import { command, http, NEVER, startCronce } from '../support/cronce.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const many = (count, fields = {}) =>
  Array.from({ length: count }, (_, n) => ({ name: `s${n}`, ...NEVER, action: command('true'), ...fields }));

/** An instance that dies as it is about to send the script `module` for the `nth` time. */
function startDoomed(scope, redis, module, nth) {
  const store = new URL('../../dist/store/store.js', import.meta.url);
  const trap = `import { Store } from '${store}';
    const { send } = Store.prototype;
    let count = 0;
    Store.prototype.send = function (script, input) {
      if (script.options.module === '${module}' && ++count === ${nth}) process.kill(process.pid, 'SIGKILL');
      return send.call(this, script, input);
    };`;
  return startCronce(scope, {
    redis,
    prefix: 'office',
    node: ['--import', `data:text/javascript,${encodeURIComponent(trap)}`],
  });
}

describe.concurrent('a large apply', () => {
  test.for([
    ['before its commit, none', 'schedules.stage', 5, { count: 1, limits: ['old'] }],
    ['after its commit, all', 'schedules.put', 1, { count: 1000, limits: ['new'] }],
    ['half way, all', 'schedules.put', 4, { count: 1000, limits: ['new'] }],
  ])('whose process dies %s of it is written', async ([, module, nth, expected], { scope }) => {
    const { cronce, redis } = await startOffice(scope);
    const file = (limit, schedules) => ({
      source: 'a',
      prune: true,
      limits: { [limit]: { concurrent: 1 } },
      schedules,
    });
    await cronce.post('/v1/apply', file('old', many(1, { name: 'gone', limit: 'old' })));
    const doomed = await startDoomed(scope, redis, module, nth);
    await expect(doomed.post('/v1/apply', file('new', many(1000, { limit: 'new' })))).rejects.toThrow(
      'fetch failed',
    );

    // Another change waits its turn.
    await cronce.put('other', { ...NEVER, action: command('true') });
    expect({
      count: (await cronce.all('/v1/schedules', { source: 'a' })).length,
      limits: (await cronce.all('/v1/limits')).map(({ name }) => name),
    }).toEqual(expected);
    expect(await cronce.all('/v1/audit', { type: 'created' })).toHaveLength(expected.count === 1 ? 2 : 1002);
    expect(await redis.admin.exists('{office}:staged', '{office}:committed')).toBe(0);
  });

  test('is finished by an instance unasked, and what fell due meanwhile still fires', async ({ scope }) => {
    const { cronce, redis } = await startOffice(scope);
    const doomed = await startDoomed(scope, redis, 'schedules.put', 2);
    const hourly = {
      name: 'last',
      every: '1h',
      startAt: new Date(Date.now() + 4000),
      action: command('true'),
    };
    await expect(doomed.post('/v1/apply', { schedules: [...many(1000), hourly] })).rejects.toThrow(
      'fetch failed',
    );
    await eventually(async () => (await cronce.all('/v1/schedules')).length === 1001);
    await cronce.recorded('last', 'succeeded');
  });

  test('races others: each is whole, and one source wins every name', async ({ scope }) => {
    const office = await startOffice(scope);
    const servers = [office.cronce, await office.start()];
    const replies = await Promise.all(
      [0, 1, 2, 3].map((n) =>
        servers[n % 2].request('POST', '/v1/apply', {
          source: `team-${n}`,
          schedules: many(700, { description: `${n}` }),
        }),
      ),
    );
    expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 409, 409, 409]);
    expect(new Set((await office.cronce.all('/v1/schedules')).map(({ source }) => source)).size).toBe(1);
  });

  test('retimes schedules that are firing, and none fires twice', async ({ scope }) => {
    const { cronce, receiver } = await startOffice(scope);
    for (const every of ['1s', '2s', '1s']) {
      const count = receiver.arrivals.length;
      const { timings } = await cronce.post('/v1/apply', {
        schedules: many(450, { at: undefined, every, action: http(receiver.url) }),
      });
      expect(Object.keys(timings)).toHaveLength(450);
      await eventually(() => receiver.arrivals.length > count + 450);
    }
    expect(new Set(receiver.arrivals.map(({ key }) => key)).size).toBe(receiver.arrivals.length);
  });
});
