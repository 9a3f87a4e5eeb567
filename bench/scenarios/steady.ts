import { untilPast } from '../../test/support/wait.ts';
import { median, ms, startProgram, withRedis } from '../stage.ts';
import { asDefinition, schedulesFor } from '../workloads.ts';

const [COUNT, SECONDS] = [5000, Number(process.env.STEADY_SECONDS ?? 300)];

/** 5,000 schedules firing every second. It runs past the store-wide cap, so trimming is part of the load. */
export function steady(receiver) {
  return withRedis(async (scope, redis) => {
    const program = await startProgram(scope, redis);
    await receiver.ask('expectBurstsOf', COUNT);
    await program.post('/v1/apply', {
      schedules: schedulesFor('zones', COUNT, 1, await receiver.ask('origins')).map(asDefinition),
    });
    const { dueAt: first } = await receiver.nextBurst();
    const bursts = [];
    receiver.onBurst(
      (burst) => burst.dueAt > first && burst.dueAt <= first + SECONDS * 1000 && bursts.push(burst),
    );
    await untilPast(first + SECONDS * 1000 + 2000);
    const { occurrences } = (await program.get('/v1/status')).totals;
    const fifths = [0, 1, 2, 3, 4].map((index) =>
      median(
        bursts.slice((index * bursts.length) / 5, ((index + 1) * bursts.length) / 5).map(({ p99 }) => p99),
      ),
    );
    return [
      `${bursts.length} of ${SECONDS} seconds arrived whole; ${occurrences.missed} missed, ${occurrences.skipped} skipped, ${occurrences.lost} lost`,
      `median p99 in each fifth: ${fifths.map(ms).join(', ')}; worst ${ms(Math.max(...bursts.map(({ p99 }) => p99)))}`,
    ];
  });
}
