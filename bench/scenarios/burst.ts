import { within } from '../../src/process/deadline.ts';
import { buildCommit } from '../../test/support/release.ts';
import { Scope } from '../../test/support/scope.ts';
import { untilPast } from '../../test/support/wait.ts';
import { startWatchers } from '../../test/support/watch.ts';
import {
  applyAll,
  median,
  ms,
  percentile,
  REPEATS,
  startChild,
  startProgram,
  timed,
  times,
  withRedis,
} from '../stage.ts';
import { asDefinition, schedulesFor } from '../workloads.ts';

const only = process.env.CONTENDERS?.split(',');

/** The median p99 of some bursts. */
async function measure(burst, repeats) {
  const results = [];
  while (results.length < repeats) results.push((await burst()).p99);
  if (process.env.VERBOSE) console.log(results.map(Math.round).join(' '));
  return median(results);
}

/**
 * Tries each concurrency for one burst, after one to warm up, and measures the best. It goes no higher once a
 * concurrency is clearly worse, because an overload would spill into the bursts that are measured.
 */
async function measureAtBest(concurrencies, burstAt, repeats) {
  await burstAt(concurrencies[0]);
  let best = { concurrency: concurrencies[0], p99: Infinity };
  for (const concurrency of concurrencies.length > 1 ? concurrencies : []) {
    const { p99 } = await burstAt(concurrency);
    if (p99 < best.p99) best = { concurrency, p99 };
    if (p99 > 1.2 * best.p99) break;
  }
  const { concurrency } = best;
  return { concurrency, p99: await measure(() => burstAt(concurrency), repeats) };
}

function cronce({ receiver, workload, count, origins, repeats, probe, watched, build, periods }) {
  return withRedis(async (scope, redis) => {
    const schedules = schedulesFor(workload, count, periods.cronce, origins).map(asDefinition);
    const embedded = workload === 'handlers' && (await startChild(scope, 'embedded', [redis.url]));
    const watchers = watched && (await startWatchers(scope));
    const program = !embedded && (await startProgram(scope, redis, watchers?.args, build));
    void watchers?.watch(() => program.url);
    const tally = embedded || receiver;
    await tally.ask('expectBurstsOf', count);
    await applyAll(
      (part) => (embedded ? embedded.ask('register', part) : program.post('/v1/apply', { schedules: part })),
      schedules,
    );
    await measure(tally.nextBurst, 2);
    const p99 = await measure(tally.nextBurst, repeats);
    return { p99, seen: watchers?.seen, api: probe && (await probeApi(program, tally)) };
  });
}

/** cronce as it was at another commit. */
async function baseline(setting) {
  const scope = new Scope();
  const build = buildCommit(scope, process.env.BASELINE);
  return cronce({ ...setting, build, probe: false }).finally(() => scope.close());
}

/** Reads a schedule and a page of history, one request after another, from the start of a burst to its end. */
async function probeApi(program, tally) {
  const answers = [];
  const { dueAt: last } = await tally.nextBurst();
  const { dueAt } = await tally.nextBurst();
  await untilPast(2 * dueAt - last - 20);
  let over = false;
  void tally.nextBurst().then(() => (over = true));
  while (!over)
    answers.push(
      await timed(() => program.get(answers.length % 2 ? '/v1/occurrences' : '/v1/schedules/customer-1')),
    );
  return { count: answers.length, p99: percentile(answers, 0.99) };
}

let bestForBullmq;

function bullmq({ receiver, workload, count, origins, repeats, concurrencies, periods }) {
  return withRedis(async (scope, redis) => {
    const child = await startChild(scope, 'bullmq', [redis.url]);
    const tally = workload === 'handlers' ? child : receiver;
    const large = count > 10_000;
    const period = periods.bullmq;
    await tally.ask('expectBurstsOf', count);
    await applyAll((part) => child.ask('register', part), schedulesFor(workload, count, period, origins));
    const burstAt = async (concurrency) => {
      await child.ask('work', concurrency);
      return (await within(3 * period * 1000, tally.nextBurst())) ?? { p99: Infinity };
    };
    // A large burst takes it most of a minute, so that reuses what suited a smaller one.
    const result = await measureAtBest(
      large ? [bestForBullmq ?? 250] : (concurrencies ?? [50, 250, 1000]),
      burstAt,
      repeats,
    );
    if (count === 10_000 && workload === 'zones') bestForBullmq = result.concurrency;
    return result;
  });
}

async function bare({ receiver, workload, count, origins, repeats, concurrencies }) {
  const scope = new Scope();
  const child = await startChild(scope, 'bare');
  await child.ask('load', schedulesFor(workload, count, 5, origins));
  await receiver.ask('expectBurstsOf', count);
  const burstAt = async (concurrency) => {
    const arrived = receiver.nextBurst();
    await child.ask('burst', { dueAt: Date.now() + 2000, concurrency });
    return arrived;
  };
  return measureAtBest(concurrencies ?? [16, 64, 256], burstAt, repeats).finally(() => scope.close());
}

/**
 * How late the 99th in a hundred starts, when `count` schedules fall due in one second. `periods` are the seconds
 * between bursts. A burst must end before the next is due, or some schedulers skip it and it is never whole.
 */
export const burst =
  (workload, count, options = {}) =>
  async (receiver) => {
    const setting = {
      receiver,
      workload,
      count,
      periods: { cronce: 5, bullmq: 10 },
      ...options,
      origins: await receiver.ask('origins'),
      repeats: count > 10_000 ? Math.min(REPEATS, 3) : REPEATS,
    };
    const run = (contender) => (only && !only.includes(contender.name) ? undefined : contender(setting));
    const [own, before, limit, rival] = [
      await run(cronce),
      process.env.BASELINE && workload !== 'handlers' && (await baseline(setting)),
      workload === 'handlers' ? undefined : await run(bare),
      await run(bullmq),
    ];
    return [
      own && `cronce p99 ${ms(own.p99)}`,
      before &&
        `at ${process.env.BASELINE} ${ms(before.p99)}${own ? `: cronce now takes ${times(own.p99 / before.p99)}` : ''}`,
      rival &&
        `BullMQ ${ms(rival.p99)} at concurrency ${rival.concurrency}${own ? `: cronce is ${times(rival.p99 / own.p99)} ahead` : ''}`,
      limit &&
        `bare loop ${ms(limit.p99)} at concurrency ${limit.concurrency}${own ? `: cronce takes ${times(own.p99 / limit.p99)} as long` : ''}`,
      own?.seen && `meanwhile it served ${own.seen.pages} dashboard pages and ${own.seen.scrapes} scrapes`,
      own?.api && `the API during a burst: p99 ${ms(own.api.p99)} over ${own.api.count} requests`,
    ];
  };
