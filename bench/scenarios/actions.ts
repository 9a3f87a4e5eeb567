import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { Queue } from 'bullmq';
import pg from 'pg';
import { request } from 'undici';
import { startNats } from '../../test/support/nats.ts';
import { startPostgres } from '../../test/support/postgres.ts';
import { startRedis } from '../../test/support/redis.ts';
import { eventually, untilPast } from '../../test/support/wait.ts';
import { median, ms, startProgram, timed, times, withRedis } from '../stage.ts';

const ROUNDS = 3;

async function natsKind(scope, mode) {
  const { port } = await startNats(scope, '');
  const [own, service] = [await connect({ port }), await connect({ port })];
  scope.defer(() => Promise.all([own.close(), service.close()]));
  await (await jetstreamManager(own)).streams.add({ name: 'bench', subjects: ['jetstream'] });
  service.subscribe('request', { callback: (_, message) => message.respond('ok') });
  await service.flush();
  const send = {
    publish: (data) => (own.publish(mode, data), own.flush()),
    request: (data) => own.request(mode, data, { timeout: 60_000 }),
    jetstream: (data) => jetstream(own).publish(mode, data),
  }[mode];
  return {
    action: (number) => ({
      type: 'nats',
      servers: `127.0.0.1:${port}`,
      subject: mode,
      mode,
      data: { number },
    }),
    bare: (number) => send(JSON.stringify({ number })),
  };
}

/** Each gives the action of schedule `number`, and the same work done straight through its client library. */
const KINDS = {
  command: async () => ({
    counts: [100, 1000],
    width: 8,
    action: (number) => ({ type: 'command', command: `echo ${number}` }),
    bare: (number) => promisify(execFile)('bash', ['--norc', '-c', `echo ${number}`]),
  }),
  async sql(scope) {
    const { url, rows } = await startPostgres(scope);
    await rows('CREATE TABLE bills (customer int); GRANT ALL ON bills TO app');
    const sql = 'INSERT INTO bills VALUES ($1)';
    const pool = new pg.Pool({ connectionString: url, max: 20, idleTimeoutMillis: 1000 });
    scope.defer(() => pool.end());
    return {
      counts: [100, 1000],
      width: 20,
      action: (number) => ({ type: 'sql', connection: url, sql, params: [number] }),
      bare: (number) => pool.query(sql, [number]),
    };
  },
  'nats publish': (scope) => natsKind(scope, 'publish'),
  'nats request': (scope) => natsKind(scope, 'request'),
  'nats jetstream': (scope) => natsKind(scope, 'jetstream'),
  async queue(scope) {
    const { url, port } = await startRedis(scope);
    const queue = new Queue('bare', { connection: { host: '127.0.0.1', port } });
    scope.defer(() => queue.close());
    return {
      action: (number) => ({ type: 'queue', connection: url, queue: 'bills', data: { number } }),
      bare: (number) => queue.add('bill', { number }),
    };
  },
  async steps(_, receiver) {
    const [origin] = (await receiver.ask('origins')).plain;
    const names = ['export', 'bill', 'mail'];
    return {
      action: (number) => ({
        type: 'steps',
        steps: names.map((name) => ({ name, action: { type: 'http', url: `${origin}/${name}/${number}` } })),
      }),
      async bare(number) {
        for (const name of names)
          await (await request(`${origin}/${name}/${number}`, { method: 'POST' })).body.dump();
      },
    };
  },
};

/** From the instant to the end of the last action, by the records. */
async function fire(program, action, count) {
  const at = Date.now() + 2000 + count / 3;
  const [tag, instant] = [`at${Math.floor(at)}`, new Date(at).toISOString()];
  const schedules = Array.from({ length: count }, (_, number) => ({
    name: `${tag}-${number}`,
    tags: [tag],
    at: instant,
    action: action(number),
  }));
  const settled = async () => {
    const { succeeded, failed, missed } = (await program.get('/v1/status')).totals.occurrences;
    return succeeded + failed + missed;
  };
  const before = await settled();
  await program.post('/v1/apply', { schedules });
  await untilPast(at);
  await eventually(
    async () => (await untilPast(Date.now() + 500), (await settled()) === before + count),
    300_000,
  );
  const records = await program.all('/v1/occurrences', { tag });
  const failure = records.find((record) => record.failure)?.failure;
  if (failure) throw new Error(failure.reason);
  return Math.max(...records.map(({ finishedAt }) => Date.parse(finishedAt))) - Date.parse(instant);
}

function loop(bare, count, width) {
  let next = 0;
  const lane = async () => {
    while (next < count) await bare(next++);
  };
  return timed(() => Promise.all(Array.from({ length: width }, lane)));
}

/** A burst of each kind of action that the other scenarios leave out, at a usual size and at ten times that. */
export async function actions(receiver) {
  const lines = [];
  for (const [kind, open] of Object.entries(KINDS)) {
    if (process.env.KINDS && !kind.match(process.env.KINDS)) continue;
    await withRedis(async (scope, redis) => {
      const { action, bare, counts = [1000, 10_000], width = 64 } = await open(scope, receiver);
      const program = await startProgram(scope, redis);
      await fire(program, action, counts[0]);
      await loop(bare, counts[0], width);
      for (const count of counts) {
        const [own, limit] = [[], []];
        for (let round = 0; round < ROUNDS; round++) {
          own.push(await fire(program, action, count));
          limit.push(await loop(bare, count, width));
        }
        lines.push(
          `${count} of ${kind}: cronce ${ms(median(own))}, bare loop ${ms(median(limit))}: ${times(median(own) / median(limit))}`,
        );
      }
    });
  }
  return lines;
}
