import { parseRedisUrl } from '../../src/store/redis/address.ts';
import { openStore } from '../../src/store/open.ts';
import { startRedis } from './redis.ts';

/** A store with no instance, by default on a Redis of its own. */
export async function startStore(scope, redis, prefix = 'cronce') {
  const { store } = await openStore({
    address: parseRedisUrl((redis ?? (await startRedis(scope))).url),
    prefix,
    lease: 2000,
    report: () => {},
  });
  scope.defer(() => store.close());
  return store;
}
