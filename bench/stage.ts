import { fork } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiAt, PROGRAM, TOKEN } from '../test/support/cronce.ts';
import { freePort, startProcess } from '../test/support/process.ts';
import { startRedis, SYNCED } from '../test/support/redis.ts';
import { Scope } from '../test/support/scope.ts';
import { eventually } from '../test/support/wait.ts';

export const REPEATS = Number(process.env.REPEATS ?? 5);

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
export const ms = (value) => `${value < 10 ? value.toFixed(1) : Math.round(value).toLocaleString('en')} ms`;
export const times = (ratio) => `${ratio.toFixed(ratio < 3 ? 2 : 1)}x`;

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Gives each contender a Redis of its own, with the same settings, and ends all that it started. */
export async function withRedis(work) {
  const scope = new Scope();
  try {
    const redis = await startRedis(scope, { args: SYNCED });
    // By key, since used_memory also moves with the buffers of clients.
    const memory = async () => {
      const sizes = await redis.admin
        .pipeline((await redis.admin.keys('*')).map((key) => ['memory', 'usage', key, 'samples', '0']))
        .exec();
      return sizes.reduce((sum, [, size]) => sum + size, 0);
    };
    return await work(scope, { ...redis, memory });
  } finally {
    await scope.close();
  }
}

/** One of the programs in `children`. */
export async function startChild(scope, name, args = []) {
  const child = fork(new URL(`children/${name}.js`, import.meta.url), args, { execArgv: [] });
  scope.defer(() => child.kill('SIGKILL'));
  const next = (key, accept = (_value) => true) =>
    new Promise((resolve) => {
      const listener = (message) =>
        key in message && accept(message[key]) && (child.off('message', listener), resolve(message[key]));
      child.on('message', listener);
    });
  await next('answer');
  return {
    ask: (operation, argument) => (child.send({ name: operation, argument }), next('answer')),
    /** The next whole burst that falls due from now on. */
    nextBurst: (from = Date.now()) => next('burst', ({ dueAt }) => dueAt >= from),
    onBurst: (listener) => child.on('message', ({ burst }) => burst && listener(burst)),
  };
}

/** The built program with default settings, logging to a file. */
export async function startProgram(scope, redis, args = [], program = PROGRAM) {
  const [port, dir] = [await freePort(), scope.folder()];
  const startedAt = performance.now();
  const { NODE_EXTRA_CA_CERTS, CRONCE_SECRET_BENCH } = process.env;
  const flags = process.env.NODE_FLAGS?.split(' ') ?? [];
  const { child, stop } = startProcess(
    scope,
    process.execPath,
    [...flags, program, 'serve', '--port', port, '--data-dir', dir, '--redis', redis.url, ...args],
    {
      env: { PATH: process.env.PATH, NODE_EXTRA_CA_CERTS, CRONCE_SECRET_BENCH, CRONCE_TOKEN: TOKEN },
      stdio: ['ignore', openSync(process.env.LOG ?? join(dir, 'log'), 'a'), 'inherit'],
    },
  );
  scope.defer(() => stop('SIGTERM'));
  const api = apiAt(`http://127.0.0.1:${port}`);
  await eventually(() => api.get('/readyz'));
  return {
    ...api,
    url: `http://127.0.0.1:${port}`,
    pid: child.pid,
    stop,
    readyIn: performance.now() - startedAt,
  };
}

export async function applyAll(apply, schedules) {
  for (let first = 0; first < schedules.length; first += 10_000)
    await apply(schedules.slice(first, first + 10_000));
}

export function usage(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return {
    cpu: (Number(fields[11]) + Number(fields[12])) * 10,
    megabytes: (Number(fields[21]) * 4096) / 1024 / 1024,
  };
}
