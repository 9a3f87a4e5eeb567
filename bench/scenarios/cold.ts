import { applyAll, median, ms, REPEATS, startProgram, times, withRedis } from '../stage.ts';
import { asDefinition, schedulesFor } from '../workloads.ts';

const COUNT = 10_000;

/** The HTTPS burst as the first of a new process, as a later one, and after two idle minutes. */
export function cold(receiver) {
  return withRedis(async (scope, redis) => {
    const schedules = schedulesFor('https', COUNT, 60, await receiver.ask('origins')).map(asDefinition);
    await receiver.ask('expectBurstsOf', COUNT);
    let program = await startProgram(scope, redis);
    const burstIn = async (delay, meanwhile = async () => {}) => {
      const timing = { cron: undefined, every: '1h', startAt: new Date(Date.now() + delay).toISOString() };
      const due = schedules.map((schedule) => ({ ...schedule, ...timing }));
      await applyAll((part) => program.post('/v1/apply', { schedules: part }), due);
      await meanwhile();
      return (await receiver.nextBurst()).p99;
    };
    const restart = async () => {
      await program.stop('SIGTERM');
      program = await startProgram(scope, redis);
    };
    const [first, later] = [[], []];
    while (first.length < REPEATS) first.push(await burstIn(10_000, restart));
    while (later.length < REPEATS) later.push(await burstIn(8000));
    const [fresh, warm, rested] = [
      median(first),
      median(later),
      await burstIn(120_000 * Number(process.env.SCALE ?? 1)),
    ];
    return [
      `warm: p99 ${ms(warm)}`,
      `the first of a new process: ${ms(fresh)}, or ${times(fresh / warm)}`,
      `after two idle minutes: ${ms(rested)}, or ${times(rested / warm)}`,
    ];
  });
}
