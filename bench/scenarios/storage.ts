import { pino } from 'pino';
import { createScheduler } from '../../dist/index.js';

import { fillFormat1 } from '../../test/support/format-1.ts';
import { startCronce } from '../../test/support/cronce.ts';
import { eventually } from '../../test/support/wait.ts';
import { median, ms, REPEATS, startChild, startProgram, timed, times, withRedis } from '../stage.ts';
import { asDefinition, schedulesFor } from '../workloads.ts';

const COUNT = 10_000;

/** Registers 10,000 new schedules at a time. The first round warms up. */
export async function register(receiver) {
  const origins = await receiver.ask('origins');
  const rounds = async (workload, registerOnce) => {
    const results = [];
    for (let round = 0; round <= REPEATS; round++) {
      // Ten minutes away in every zone, so that nothing fires meanwhile.
      const minute = (new Date().getUTCMinutes() + 10) % 15;
      const schedules = schedulesFor(workload, COUNT, 60, origins).map((schedule) => ({
        ...schedule,
        name: `round${round}-${schedule.name}`,
        cron: schedule.cron.replace(
          '0 *',
          `0 ${[0, 15, 30, 45].map((quarter) => quarter + minute).join(',')}`,
        ),
      }));
      results.push(await registerOnce(schedules));
    }
    return median(results.slice(1));
  };

  const lines = [];
  for (const workload of ['zones', 'mixed']) {
    const own = await withRedis(async (scope, redis) => {
      const program = await startProgram(scope, redis);
      return rounds(workload, (schedules) =>
        timed(() => program.post('/v1/apply', { schedules: schedules.map(asDefinition) })),
      );
    });
    const rival = await withRedis(async (scope, redis) => {
      const child = await startChild(scope, 'bullmq', [redis.url]);
      return rounds(workload, (schedules) => child.ask('register', schedules));
    });
    lines.push(`${workload}: cronce ${ms(own)}, BullMQ ${ms(rival)}: cronce is ${times(rival / own)} ahead`);
  }
  return lines;
}

/** Applying, editing and pruning schedules that have tags and descriptions, with the longest script of each. */
export async function prune(receiver) {
  const plain = schedulesFor('https', COUNT, 60, await receiver.ask('origins')).map((schedule, n) => ({
    ...schedule,
    cron: `0 9 ${1 + (n % 28)} ${((new Date().getUTCMonth() + 6) % 12) + 1} *`,
  }));
  const described = (purpose) =>
    plain.map((schedule, n) => ({
      ...asDefinition(schedule),
      tags: ['billing', `region-${n % 7}`, schedule.json.plan],
      description: `${purpose} for customer ${n} on the ${schedule.json.plan} plan, and mails the receipt to their owner`,
    }));
  const rival = await withRedis(async (scope, redis) =>
    (await startChild(scope, 'bullmq', [redis.url])).ask('register', plain),
  );
  return withRedis(async (scope, redis) => {
    const [program, lines] = [await startProgram(scope, redis), []];
    await redis.admin.config('SET', 'slowlog-log-slower-than', '1000', 'slowlog-max-len', '10000');
    for (const [label, schedules] of Object.entries({
      applying: described('Charges the monthly invoice'),
      editing: described('Collects what is owed'),
      pruning: [],
    })) {
      await redis.admin.slowlog('RESET');
      const length = await timed(() =>
        program.post('/v1/apply', { schedules, source: 'bench', prune: true }),
      );
      const longest = Math.max(
        0,
        ...(await redis.admin.slowlog('GET', 10_000)).map(([, , micros]) => micros / 1000),
      );
      lines.push(`${label}: ${ms(length)}, and the longest script ${ms(longest)}`);
    }
    return [...lines, `BullMQ registers them in ${ms(rival)}`];
  });
}

/** One apply of 100,000, in a process that also fires a schedule every second. */
export function largeApply() {
  const monthly = (plan) =>
    Array.from({ length: 10 * COUNT }, (_, n) => ({
      name: `customer-${n}`,
      every: '1mo',
      startAt: `2100-03-${1 + (n % 28)} ${5 + (n % 17)}:${10 + (n % 50)}`,
      timezone: ['America/New_York', 'Europe/London', 'Asia/Tokyo'][n % 3],
      action: { type: 'handler', handler: 'bill', data: { customer: n, plan } },
    }));
  return withRedis(async (scope, redis) => {
    const [late, lines] = [[], []];
    const bill = ({ occurrence }) => void late.push(Date.now() - Date.parse(occurrence.scheduledFor));
    const scheduler = await createScheduler({
      redis: redis.url,
      handlers: { bill },
      log: pino({ enabled: false }),
    });
    scope.defer(() => scheduler.close());
    await scheduler.put({ name: 'other', every: '1s', action: { type: 'handler', handler: 'bill' } });
    const rounds = {
      applying: monthly('basic'),
      unchanged: monthly('basic'),
      editing: monthly('pro'),
      pruning: [],
    };
    for (const [label, schedules] of Object.entries(rounds))
      lines.push(
        `${label}: ${ms(await timed(() => scheduler.apply({ schedules, source: 'bench', prune: true })))}`,
      );
    const { items } = await scheduler.history({ outcome: 'missed' });
    return [
      ...lines,
      `another schedule is at worst ${ms(Math.max(...late))} late, with ${items.length} missed`,
    ];
  });
}

/** How much Redis grows for each record, from a store with only its schedules to one with four runs of each. */
export async function memory(receiver) {
  const schedules = schedulesFor('zones', COUNT, 10, await receiver.ask('origins'));
  const growth = async (redis, records, start) => {
    const before = await redis.memory();
    await start();
    const count = await eventually(async () => {
      const found = await records();
      return found >= 4 * COUNT && found % COUNT === 0 && found;
    }, 120_000);
    return ((await redis.memory()) - before) / count;
  };
  await receiver.ask('expectBurstsOf', COUNT);

  const own = await withRedis(async (scope, redis) => {
    const program = await startProgram(scope, redis);
    const startAt = new Date(Date.now() + 7000).toISOString();
    await program.post('/v1/apply', {
      schedules: schedules.map((schedule) => ({ ...asDefinition(schedule), startAt })),
    });
    return growth(
      redis,
      async () => (await program.get('/v1/status')).totals.occurrences.succeeded,
      () => {},
    );
  });
  const rival = await withRedis(async (scope, redis) => {
    const child = await startChild(scope, 'bullmq', [redis.url]);
    await child.ask('register', schedules);
    return growth(
      redis,
      () => child.ask('completed'),
      () => child.ask('work', 250),
    );
  });
  return [`cronce ${Math.round(own)} bytes, BullMQ ${Math.round(rival)} bytes: ${times(own / rival)}`];
}

/** From the start of the program until it serves. */
export async function migrate() {
  const lines = [];
  for (const count of [100_000, 1_000_000]) {
    const took = await withRedis(async (scope, redis) => {
      await fillFormat1(redis.admin, count);
      return timed(() => startCronce(scope, { redis, prefix: 'cronce' }));
    });
    lines.push(`${count.toLocaleString('en')} records from format 1: ${ms(took)}`);
  }
  return lines;
}

/** One-offs that fire and then expire, to see what they leave behind. */
export function expiry() {
  const count = Number(process.env.SCALE ?? 1_000_000);
  return withRedis(async (scope, redis) => {
    let fired = 0;
    const scheduler = await createScheduler({
      redis: redis.url,
      log: pino({ enabled: false }),
      handlers: {
        empty: () => {
          fired++;
        },
      },
    });
    scope.defer(() => scheduler.close());
    const before = await redis.memory();
    for (let first = 0; first < count; first += COUNT) {
      const at = new Date().toISOString();
      const schedules = Array.from({ length: COUNT }, (_, index) => ({
        name: `reminder-${first + index}`,
        at,
        retention: { age: '1s' },
        action: { type: 'handler', handler: 'empty' },
      }));
      await scheduler.apply({ schedules });
    }
    await eventually(async () => !(await redis.admin.exists('{cronce}:states', '{cronce}:records')), 900_000);
    const kilobytes = (bytes) => `${Math.round(bytes / 1024).toLocaleString('en')} KB`;
    return [
      `${fired} fired and expired; Redis's keys took ${kilobytes(before)} before, and ${kilobytes(await redis.memory())} after`,
    ];
  });
}
