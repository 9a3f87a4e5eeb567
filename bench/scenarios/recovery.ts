import { HOUR } from '../../src/model/duration.ts';
import { moveCursor } from '../../test/recovery/support.ts';
import { http } from '../../test/support/cronce.ts';
import { fillFormat1 } from '../../test/support/format-1.ts';
import { startReceiver } from '../../test/support/receiver.ts';
import { eventually, untilPast } from '../../test/support/wait.ts';
import { signIn } from '../../test/support/watch.ts';
import { applyAll, median, ms, startProgram, timed, times, withRedis } from '../stage.ts';

const SCALE = Number(process.env.SCALE ?? 1);

/** One-offs that nobody started in time. */
async function miss(program, count, fields) {
  const at = new Date().toISOString();
  await untilPast(Date.parse(at) + 1000);
  const schedules = Array.from({ length: count }, (_, n) => ({
    name: `customer-${n}`,
    at,
    startWithin: '1s',
    ...fields,
  }));
  await applyAll((part) => program.post('/v1/apply', { schedules: part }), schedules);
  await eventually(async () => (await program.get('/v1/status')).totals.unresolved === count, 120_000);
}

async function typical(work) {
  const results = [];
  for (let round = 0; round < 41; round++) results.push(await timed(work));
  return median(results);
}

function timeReads(records) {
  return withRedis(async (scope, redis) => {
    await fillFormat1(redis.admin, records * 0.9);
    const program = await startProgram(scope, redis, ['--max-records', '2000000']);
    await miss(program, records * 0.1, { action: http('http://127.0.0.1:1') });
    const headers = { cookie: await signIn(program.url) };
    return {
      'the first page': await typical(() => program.get('/v1/occurrences?unresolved=true')),
      'the count': await typical(() => program.get('/v1/status')),
      'the overview': await typical(async () => (await fetch(program.url, { headers })).text()),
      'the audit of one schedule': await timed(() => program.get('/v1/audit?schedule=customer-0')),
      'acknowledging all': await timed(() => program.post('/v1/ack', { until: '2190-01-01' })),
    };
  });
}

/** With 10,000 records and with 1,000,000, of which a tenth are unresolved. */
export async function unresolved() {
  const [small, large] = [await timeReads(10_000), await timeReads(1_000_000 * SCALE)];
  return Object.keys(small).map(
    (label) =>
      `${label}: ${ms(small[label])}, then ${ms(large[label])}: ${times(large[label] / small[label])}`,
  );
}

/** A catch-up of 50,000 through a limit, beside a schedule that fires every second through the same limit. */
function timeCatchUp(label, prepare) {
  return withRedis(async (scope, redis) => {
    const [program, receiver, count] = [
      await startProgram(scope, redis),
      await startReceiver(scope),
      50_000 * SCALE,
    ];
    await program.call('PUT', '/v1/limits/crm', { concurrent: 20 });
    const fields = { limit: 'crm', action: http(receiver.url) };
    await prepare(program, redis, count, fields);
    await program.put('other', { every: '1s', ...fields });
    const from = Date.now();
    const { id } = await program.post('/v1/catch-up');
    const plannedIn = Date.now() - from;
    const { succeeded } = await eventually(async () => {
      await untilPast(Date.now() + 250);
      const found = await program.get(`/v1/catch-ups/${id}`);
      return found.finishedAt && found;
    }, 900_000);
    const length = Date.now() - from;
    const late = receiver
      .of('other')
      .map(({ at, headers }) => at - Date.parse(headers['cronce-scheduled-for']));
    const notRun = (await program.history('other', { outcome: 'missed,skipped' })).length;
    return `${label}: planned in ${ms(plannedIn)}, and ${succeeded} done in ${ms(length)}. The other schedule is ${ms(median(late))} late, at worst ${ms(Math.max(...late))}, and lost ${notRun}`;
  });
}

export async function catchUp() {
  return [
    await timeCatchUp('one for each schedule', (program, _, count, fields) => miss(program, count, fields)),
    await timeCatchUp('500 for each schedule', async (program, redis, count, fields) => {
      const first = Math.floor(Date.now() / 1000) * 1000 - 499.5 * HOUR;
      for (let n = 0; n < count / 500; n++) {
        const timing = { every: '1h', startAt: new Date(first).toISOString(), startWithin: '1m' };
        await program.put(`hourly-${n}`, { ...timing, recovery: 'manual', ...fields });
        await moveCursor(redis.admin, '{cronce}', `hourly-${n}`, first);
      }
      await eventually(async () => (await program.get('/v1/status')).totals.unresolved === count);
    }),
  ];
}
