import { Redis } from 'ioredis';
import { freePort, startProcess } from './process.ts';
import { eventually } from './wait.ts';

/** A real Redis on loopback. It can be killed and started again on the same port and files. */
export async function startRedis(
  scope,
  { args = [], program = 'redis-server', env = process.env, client = {} } = {},
) {
  const [port, dir] = [await freePort(), scope.folder()];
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
