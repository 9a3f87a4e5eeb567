import { http } from '../../test/support/cronce.ts';
import { startReceiver } from '../../test/support/receiver.ts';
import { applyAll, median, ms, startProgram, timed, times, withRedis } from '../stage.ts';
import { asDefinition, schedulesFor } from '../workloads.ts';

const COUNT = 50_000 * Number(process.env.SCALE ?? 1);
/** It is open today, whichever day that is. */
const DESK = { weekend: [], closed: Array.from({ length: 80 }, (_, n) => `${2100 + n}-06-04`) };

function registerAndBurst(receiver, fields) {
  return withRedis(async (scope, redis) => {
    const program = await startProgram(scope, redis);
    await program.call('PUT', '/v1/calendars/desk', DESK);
    // They begin when all are registered, so that no burst slows the registering.
    const startAt = new Date(Date.now() + 10_000).toISOString();
    const schedules = schedulesFor('zones', COUNT, 10, await receiver.ask('origins')).map((schedule) => ({
      ...asDefinition(schedule),
      ...fields,
      startAt,
    }));
    await receiver.ask('expectBurstsOf', COUNT);
    const register = await timed(() =>
      applyAll((part) => program.post('/v1/apply', { schedules: part }), schedules),
    );
    const bursts = [];
    while (bursts.length < 4) bursts.push((await receiver.nextBurst()).p99);
    return { register, burst: median(bursts.slice(1)) };
  });
}

/** Beside a schedule that fires every second. */
function edit() {
  return withRedis(async (scope, redis) => {
    const [program, receiver] = [await startProgram(scope, redis), await startReceiver(scope)];
    await program.call('PUT', '/v1/calendars/desk', DESK);
    const timing = { cron: '0 9 25 * *', startAt: '2100-06-01', calendar: 'desk', roll: 'preceding' };
    const schedules = Array.from({ length: COUNT }, (_, n) => ({
      name: `customer-${n}`,
      ...timing,
      action: http(receiver.url),
    }));
    await applyAll((part) => program.post('/v1/apply', { schedules: part }), schedules);
    await program.put('other', { every: '1s', action: http(receiver.url) });
    const length = await timed(() =>
      program.call('PUT', '/v1/calendars/desk', { ...DESK, closed: ['2100-06-25'] }),
    );
    const late = receiver
      .of('other')
      .map(({ at, headers }) => at - Date.parse(headers['cronce-scheduled-for']));
    return `an edit that moves them all takes ${ms(length)}. Another schedule is ${ms(median(late))} late, at worst ${ms(Math.max(...late))}`;
  });
}

/** 50,000 schedules on one calendar, against as many plain ones. */
export async function calendars(receiver) {
  const plain = await registerAndBurst(receiver, {});
  const shared = await registerAndBurst(receiver, { calendar: 'desk', roll: 'following' });
  return [
    ...Object.keys(plain).map(
      (label) =>
        `${label}: ${ms(shared[label])}, against ${ms(plain[label])}: ${times(shared[label] / plain[label])}`,
    ),
    await edit(),
  ];
}
