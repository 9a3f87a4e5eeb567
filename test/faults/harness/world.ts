import { once } from 'node:events';
import { createServer } from 'node:http';
import { http } from '../../support/cronce.ts';
import { eventually } from '../../support/wait.ts';
import { startCatchingUp } from './catch-ups.ts';
import { LEASE, Member } from './member.ts';
import { startProxy } from './proxy.ts';
import { STORES, timeOf } from './stores.ts';
import { startWaiters } from './waiters.ts';

const PERIODS = [1, 1, 2, 1, 1, 3];
const PATHS = ['ok', 'ok', 'ok', 'slow', 'ok', 'fail', 'ok', 'ok', 'ok', 'ok', 'refuse'];

/** Counts arrivals by their key. `/refuse` does no work, so it counts apart. */
async function startCounter(scope) {
  const arrivals = new Map();
  const latest = new Map();
  const server = createServer(({ url, headers }, response) => {
    const key = headers['idempotency-key'];
    arrivals.set(key, { count: (arrivals.get(key)?.count ?? 0) + 1, refused: url === '/refuse' });
    if (!key.includes('@manual'))
      latest.set(headers['cronce-schedule'], Date.parse(headers['cronce-scheduled-for']));
    if (url === '/slow') setTimeout(() => response.end(), 300);
    else response.writeHead({ '/fail': 500, '/refuse': 401 }[url] ?? 200).end();
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 8192 }), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, arrivals, latest };
}

/** Three real instances, a real store, and schedules that fire every few seconds at a receiver that counts. */
export async function createWorld(scope, options = {}) {
  const {
    store: storeName = 'Redis with AOF',
    schedules: count = 60,
    lease = `${LEASE}ms`,
    env = {},
    periods = PERIODS,
    watchers,
    program,
    waiting = false,
  } = options;
  const store = await STORES[storeName](scope, options);
  const receiver = await startCounter(scope);

  const members = [];
  for (let index = 0; index < 3; index++) {
    const proxy = store.port && (await startProxy(scope, store.port));
    const args = ['--lease', lease, '--max-records', '100000000', '--drain', '5s', ...(watchers?.args ?? [])];
    members.push(new Member(scope, { redis: proxy?.url ?? store.url, prefix: 'faults', args, env }, proxy));
  }
  await Promise.all(
    members.map((member) => member.start(program && { program, node: [], stdio: undefined })),
  );

  const schedules = Array.from({ length: count }, (_, index) => ({
    name: `s${index}`,
    every: `${periods[index % periods.length]}s`,
    overlap: index % 5 === 0 ? 'skip' : 'allow',
    jitter: index % 7 === 3 ? '1500ms' : undefined,
    timeout: '20s',
    retention: { count: 100_000 },
    action: http(`${receiver.url}/${PATHS[index % PATHS.length]}`),
  }));

  const world = {
    store,
    receiver,
    members,
    schedules,
    /** The ids of manual runs that were accepted. */
    manualRuns: [],
    /** Whether the store has been made to forget writes. */
    forgetful: false,
    get api() {
      return members[0].cronce;
    },
    now: async () => timeOf(await store.primary()),
    /** Waits until every schedule has fired for an instant later than now, and returns that now. */
    async firing() {
      const from = await eventually(world.now);
      const silent = () => schedules.filter(({ name }) => !(receiver.latest.get(name) > from));
      await eventually(() => silent().length === 0, 90_000).catch(async () => {
        const [{ name }] = silent();
        const { problems } = await world.api.get('/v1/status');
        const { nextAt, lastOccurrence, paused } = await world.api.get(`/v1/schedules/${name}`);
        const facts = JSON.stringify({ problems, name, nextAt, lastOccurrence, paused });
        throw new Error(
          `${silent().length} schedules have not fired since ${new Date(from).toISOString()}: ${facts}`,
        );
      });
      return from;
    },
  };
  await world.api.post('/v1/apply', { schedules });
  if (waiting) world.waiters = await startWaiters(scope, world);
  if (waiting) world.catchUps = await startCatchingUp(scope, world);
  void watchers?.watch(() => world.api.url);
  await world.firing();
  if (store.snapshots) await store.nodes[0].admin.save();
  return world;
}
