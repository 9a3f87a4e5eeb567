// Part of `npm run faults`: under a steady load, Redis's memory, BullMQ's keys and the process's memory level off.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { http, startCronce } from '../support/cronce.ts';
import { startRedis } from '../support/redis.ts';
import { Scope } from '../support/scope.ts';
import { untilPast } from '../support/wait.ts';

const [SCHEDULES, SECONDS, KEPT] = [2000, Number(process.argv[2] ?? 240), 30];
const MB = 1024 * 1024;

const scope = new Scope();
const samples = [];
try {
  const receiver = createServer((_, response) => response.end('ok')).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  scope.defer(() => receiver.close().closeAllConnections());
  const redis = await startRedis(scope);
  const cronce = await startCronce(scope, { redis });
  const action = http(`http://127.0.0.1:${receiver.address().port}`);
  const schedules = Array.from({ length: SCHEDULES }, (_, index) => ({
    name: `s${index}`,
    every: '1s',
    retention: { count: KEPT },
    action,
  }));
  await cronce.post('/v1/apply', { schedules });

  const startedAt = Date.now();
  for (let second = 1; second <= SECONDS; second++) {
    await untilPast(startedAt + second * 1000);
    samples.push({
      'Redis MB': Number(/used_memory:(\d+)/.exec(await redis.admin.info('memory'))[1]) / MB,
      'BullMQ keys': (await redis.admin.keys('*:bull:*')).length,
      'process MB':
        Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${cronce.child.pid}/status`, 'utf8'))[1]) / 1024,
    });
  }
} finally {
  await scope.close();
}

const quarters = [0, 1, 2, 3].map((index) =>
  samples.slice((index * SECONDS) / 4, ((index + 1) * SECONDS) / 4),
);
const peaks = Object.fromEntries(
  Object.keys(samples[0]).map((measure) => [
    measure,
    quarters.map((part) => Math.round(Math.max(...part.map((sample) => sample[measure])))),
  ]),
);
console.log(
  `Peaks in each quarter of ${SECONDS} s, with ${SCHEDULES} occurrences a second and ${KEPT} records kept of each schedule:`,
);
console.table(peaks);
const growing = Object.keys(peaks).filter((measure) => peaks[measure][3] > peaks[measure][1] * 1.15 + 10);
console.log(growing.length === 0 ? 'All level.' : `Still growing: ${growing.join(', ')}`);
process.exitCode = growing.length === 0 ? 0 : 1;
