import { HOUR } from '../../src/model/duration.ts';
import { scheduledId } from '../../src/model/occurrence-id.ts';
import { STATE } from '../../src/store/format/lines.ts';
import { http, startCronce, TOKEN, runCli } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { eventually } from '../support/wait.ts';

/** A server and a receiver. `refuse` has a status for some keys or schedules, and `hang` holds up their requests. */
export async function startOffice(scope, options = {}) {
  const [refuse, hang, held] = [new Map(), new Set(), []];
  const receiver = await startReceiver(scope, {
    answer({ key, headers }, response) {
      const name = headers['cronce-schedule'];
      const status = refuse.get(key) ?? refuse.get(name);
      if (status) return response.writeHead(status).end();
      return (hang.has(key) || hang.has(name)) && held.push(response);
    },
  });
  const redis = options.redis ?? (await startRedis(scope));
  const start = () => startCronce(scope, { ...options, redis, prefix: 'office' });
  const office = {
    redis,
    receiver,
    refuse,
    hang,
    held,
    start,
    cronce: await start(),
    release: () => (hang.clear(), held.splice(0).forEach((response) => response.end())),
    keysOf: (name) => receiver.of(name).map(({ key }) => key),
    cli: (...args) => runCli(args, { env: { CRONCE_URL: office.cronce.url, CRONCE_TOKEN: TOKEN } }),
    unresolved: async (name) => (await office.cronce.get(`/v1/schedules/${name}`)).unresolved,
    finished: (id) =>
      eventually(async () => {
        const found = await office.cronce.get(`/v1/catch-ups/${id}`);
        return found.finishedAt && found;
      }, 80_000),
    catchUp: async (scope) => office.finished((await office.cronce.post('/v1/catch-up', scope)).id),

    /** Registers an hourly schedule that has missed its last `count` occurrences, and returns their ids. */
    async outage(name, count, fields = {}) {
      const first = Math.floor(Date.now() / 1000) * 1000 - (count - 0.5) * HOUR;
      const timing = { every: '1h', startAt: new Date(first).toISOString(), recovery: 'manual' };
      await office.cronce.put(name, { ...timing, action: http(receiver.url), ...fields });
      await moveCursor(redis.admin, '{office}', name, first);
      await eventually(async () => (await office.cronce.history(name)).length > 0);
      return Array.from({ length: count }, (_, index) => scheduledId(name, first + index * HOUR));
    },

    /** Registers a one-off that is due now, and returns its record once it has ended. */
    async once(name, fields = {}) {
      await office.cronce.put(name, {
        at: new Date(Date.now() + 50).toISOString(),
        action: http(receiver.url),
        ...fields,
      });
      return eventually(async () => (await office.cronce.history(name)).find(({ finishedAt }) => finishedAt));
    },
  };
  return office;
}

/** Puts a schedule's cursor in the past, as an outage would have left it. */
export async function moveCursor(admin, prefix, name, cursor, wall = 0, pool = 'default') {
  const state = STATE.parse(await admin.hget(`${prefix}:states`, name));
  await admin.hset(`${prefix}:states`, name, STATE.print({ ...state, cursor, wall, highest: 0 }));
  await admin.zadd(`${prefix}:due:${pool}`, cursor, name);
}
