import { execFileSync } from 'node:child_process';
import { Redis } from 'ioredis';
import { freePort, startProcess } from './process.ts';
import { eventually } from './wait.ts';

/** A real Redis on loopback. It can be killed and started again on the same port and files. */
export async function startRedis(
  scope,
  { args = [], program = 'redis-server', env = process.env, client = {}, dir = scope.folder() } = {},
) {
  const port = await freePort();
  const admin = new Redis({
    port,
    host: '127.0.0.1',
    lazyConnect: true,
    retryStrategy: () => 50,
    maxRetriesPerRequest: 0,
    ...client,
  });
  admin.on('error', () => {});
  scope.defer(() => admin.disconnect());
  const redis = {
    port,
    dir,
    admin,
    url: `redis://127.0.0.1:${port}`,
    process: undefined,
    async start(more = []) {
      const fixed = [
        '--port',
        port,
        '--bind',
        '127.0.0.1',
        '--dir',
        dir,
        '--save',
        '',
        '--repl-diskless-sync-delay',
        0,
      ];
      const given = typeof args === 'function' ? args(port, dir) : args;
      redis.process = startProcess(scope, program, [...fixed, ...given, ...more].map(String), { env });
      await Promise.race([
        eventually(() => admin.ping()),
        redis.process.exited.then(() => Promise.reject(new Error(redis.process.lines.join('\n')))),
      ]);
    },
    kill: () => redis.process.stop(),
  };
  await redis.start();
  return redis;
}

export const SYNCED = ['--appendonly', 'yes', '--appendfsync', 'always'];

/** faketime names a semaphore after its process id, and fails if a killed process has left one of that name. */
function faketimeLibrary(tries = 5) {
  try {
    return execFileSync('faketime', ['-f', '+0', 'printenv', 'LD_PRELOAD'], { encoding: 'utf8' }).trim();
  } catch (error) {
    if (tries === 1 || !error.message.includes('sem_open')) throw error;
    return faketimeLibrary(tries - 1);
  }
}

/** The environment of a Redis whose clock is off by the seconds in a file, such as `+0` or `-60`. */
export function fakeClock(file) {
  const library = faketimeLibrary();
  return {
    ...process.env,
    // The C library's allocator goes in front of Redis's own, which reads the clock before libfaketime is ready.
    LD_PRELOAD: `${library} libc.so.6`,
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_CACHE_DURATION: '1',
    DONT_FAKE_MONOTONIC: '1',
  };
}
