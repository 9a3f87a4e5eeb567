import { pino } from 'pino';
import { ActionError, createScheduler } from '../../dist/index.js';
import { eventually, untilPast } from '../../test/support/wait.ts';
import { median, ms, startProgram, timed, times, usage, withRedis } from '../stage.ts';

const MILLION = Number(process.env.SCALE ?? 1_000_000);
const log = pino({ enabled: false });
const action = { type: 'handler', handler: 'act' };

/** The time for a page with each query, on a fresh instance that serves no pool with work in it. */
async function pageTimes(scope, redis, queries) {
  const program = await startProgram(scope, redis, ['--pools', 'idle', '--max-records', '9000000']);
  const results = queries.map(() => []);
  for (let round = 0; round < 60; round++) {
    for (const [index, query] of queries.entries())
      results[index].push(await timed(() => program.get(query)));
  }
  await program.stop('SIGTERM');
  return results.map((all) => median(all.slice(20)));
}

const compare = (queries, small, large) =>
  queries.map(
    (query, index) =>
      `${query}: ${ms(small[index])}, then ${ms(large[index])}: ${times(large[index] / small[index])}`,
  );

async function idle(scope, redis) {
  const starts = [];
  for (let round = 0; round < 4; round++) {
    const { readyIn, stop } = await startProgram(scope, redis);
    starts.push(readyIn);
    await stop('SIGTERM');
  }
  const { pid, stop } = await startProgram(scope, redis);
  await untilPast(Date.now() + 10_000);
  const [before, redisBefore] = [usage(pid), usage(redis.process.child.pid)];
  await untilPast(Date.now() + 20_000);
  const [after, redisAfter] = [usage(pid), usage(redis.process.child.pid)];
  await stop('SIGTERM');
  const share = (from, to) => `${((to.cpu - from.cpu) / 200).toFixed(1)}%`;
  return `ready in ${ms(median(starts))}; idle CPU ${share(before, after)} (Redis ${share(redisBefore, redisAfter)}); ${Math.round(after.megabytes)} MB`;
}

/** A million schedules, of which none is due. */
export function schedules() {
  return withRedis(async (scope, redis) => {
    const scheduler = await createScheduler({ redis: redis.url, fire: false, log });
    scope.defer(() => scheduler.close());
    let count = 0;
    const growTo = async (total) => {
      while (count < total) {
        const part = Array.from({ length: Math.min(total - count, 10_000) }, () => ++count).map((number) => ({
          name: `${number % 7 ? 'invoice' : 'report'}-${number}`,
          tags: [`team${number % 100}`],
          // One in a hundred is unhealthy, having been registered too late.
          ...(number % 100 === 1
            ? { at: '2026-01-01' }
            : { cron: `${number % 60} ${number % 24} 29 2 *`, timezone: 'Europe/London' }),
          action,
        }));
        await scheduler.apply({ schedules: part });
      }
    };
    const queries = [
      '',
      'tag=team7',
      'health=unhealthy',
      'health=healthy',
      'search=report',
      'search=12',
      'tag=team1&health=unhealthy',
    ].map((query) => `/v1/schedules?${query}`);
    queries.push('/v1/upcoming', '/v1/status');

    await growTo(1000);
    const few = await idle(scope, redis);
    await growTo(10_000);
    const small = await pageTimes(scope, redis, queries);
    await growTo(MILLION);
    await eventually(
      async () => !/aof_rewrite_in_progress:1/.test(await redis.admin.info('persistence')),
      120_000,
    );
    const bytes = Number(/used_memory:(\d+)/.exec(await redis.admin.info('memory'))[1]) / MILLION;
    return [
      `with 1,000: ${few}`,
      `with ${MILLION.toLocaleString('en')}: ${await idle(scope, redis)}; ${Math.round(bytes)} bytes of Redis each`,
      ...compare(queries, small, await pageTimes(scope, redis, queries)),
    ];
  });
}

/** A million records, made by real firing: one in fifty fails. */
export function history() {
  return withRedis(async (scope, redis) => {
    let calls = 0;
    const act = () => {
      if (++calls % 50 === 0)
        throw new ActionError(
          'no',
          calls % 100 ? { class: 'permanent', effect: 'none' } : { class: 'transient' },
        );
    };
    const fire = async (count, total) => {
      const scheduler = await createScheduler({
        redis: redis.url,
        handlers: { act },
        log,
        maxRecords: 9_000_000,
      });
      const all = Array.from({ length: count }, (_, index) => ({
        name: `s${index}`,
        every: '1s',
        tags: [`team${index % 100}`],
        action,
      }));
      await scheduler.apply({
        schedules: [...all, { name: 'manual', at: '2190-01-01', overlap: 'allow', action }],
      });
      for (let run = 0; run < 60; run++) await scheduler.run('manual');
      await eventually(() => calls >= total, 600_000);
      await scheduler.apply({ schedules: all.map((schedule) => ({ ...schedule, enabled: false })) });
      await scheduler.close();
    };
    await fire(200, 10_000);
    const middle = new Date(Date.now() - 20_000).toISOString();
    const filters = [
      '',
      'schedule=s1',
      'tag=team7',
      'outcome=failed',
      'outcome=lost',
      'class=permanent',
      'effect=possible',
      'trigger=manual',
      `since=${middle}`,
      `until=${middle}`,
    ];
    const queries = filters.map((query) => `/v1/occurrences?${query}`);
    const small = await pageTimes(scope, redis, queries);
    await fire(9999, MILLION);
    return compare(queries, small, await pageTimes(scope, redis, queries));
  });
}
