// BullMQ's own job schedulers, with one attempt, and keeping their finished jobs as history.
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { request } from 'undici';
import { requestFor } from './request.js';
import { answer, expectBurstsOf, tally } from './tally.js';

const connection = new Redis(process.argv[2], { maxRetriesPerRequest: null });
const queue = new Queue('bench', { connection });
let worker;

async function act({ id, name, data, opts }) {
  if (!data.url) return tally(opts.prevMillis);
  const options = requestFor({ name, ...data }, id, new Date(opts.prevMillis).toISOString());
  await (await request(data.url, options)).body.dump();
}

answer({
  expectBurstsOf,
  /** Returns how long it took, with many upserts in flight at once. */
  async register(schedules) {
    const startedAt = performance.now();
    let next = 0;
    const loop = async () => {
      while (next < schedules.length) {
        const { name, cron, timezone, ...data } = schedules[next++];
        await queue.upsertJobScheduler(
          name,
          { pattern: cron, tz: timezone },
          { name, data, opts: { attempts: 1 } },
        );
      }
    };
    await Promise.all(Array.from({ length: 200 }, loop));
    return performance.now() - startedAt;
  },
  work(concurrency) {
    worker ??= new Worker('bench', act, { connection });
    worker.concurrency = concurrency;
  },
  completed: () => queue.getCompletedCount(),
});
