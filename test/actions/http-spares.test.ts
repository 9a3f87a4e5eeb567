import { once } from 'node:events';
import { createServer, Socket } from 'node:net';
import { describe, expect } from 'vitest';
import { Stock } from '../../src/actions/http/stock.ts';
import { http, startCronce } from '../support/cronce.ts';
import { freePort } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { fileScope, test } from '../support/test.ts';
import { makeCertificate } from '../support/tls.ts';
import { eventually } from '../support/wait.ts';

const shared = fileScope();
const [redis, tls] = [await startRedis(shared), makeCertificate(shared)];

/** Has `count` schedules fall due together, and returns the instant with their records. */
async function burst(scope, count, action, { env, ...fields } = {}) {
  const cronce = await startCronce(scope, { redis, env: { NODE_EXTRA_CA_CERTS: tls.certFile, ...env } });
  const dueAt = Date.now() + 5000;
  const schedules = Array.from({ length: count }, (_, n) => ({
    name: `s${n}`,
    at: new Date(dueAt),
    action,
    ...fields,
  }));
  await cronce.post('/v1/apply', { schedules, limits: { two: { concurrent: 2 } } });
  const records = await eventually(async () => {
    const all = await cronce.all('/v1/occurrences');
    return all.filter(({ finishedAt }) => finishedAt).length === count && all;
  });
  return {
    dueAt,
    outcomes: [...new Set(records.map(({ outcome, failure }) => failure?.code ?? outcome))],
    records,
  };
}

const openedBefore = ({ connections }, instant) => connections.filter(({ at }) => at < instant);

describe.concurrent('before a burst', () => {
  test('its connections are opened, no request is sent, and none is left open afterwards', async ({
    scope,
  }) => {
    const receiver = await startReceiver(scope, { tls });
    const { dueAt, outcomes } = await burst(scope, 5, http(receiver.url));
    expect(outcomes).toEqual(['succeeded']);
    expect(receiver.arrivals.map(({ at }) => at >= dueAt)).toEqual(Array(5).fill(true));
    // One is the scout.
    expect(openedBefore(receiver, dueAt)).toHaveLength(6);
    expect(receiver.connections).toHaveLength(6);
    await eventually(() => receiver.connections.every(({ socket }) => socket.destroyed));
  });

  test.for([
    ['a lone occurrence', 1, {}],
    ['what has a limit', 5, { limit: 'two' }],
  ])('nothing is opened for %s', async ([, count, fields], { scope }) => {
    const receiver = await startReceiver(scope);
    const { dueAt, outcomes } = await burst(scope, count, http(receiver.url), fields);
    expect([outcomes, openedBefore(receiver, dueAt)]).toEqual([['succeeded'], []]);
  });

  test('nothing goes round a proxy, or to a denied address', async ({ scope }) => {
    const [receiver, proxy] = [await startReceiver(scope), await startReceiver(scope)];
    const [proxied, denied] = await Promise.all([
      burst(scope, 3, http(receiver.url), { env: { HTTP_PROXY: proxy.url } }),
      burst(scope, 3, http(receiver.url), { env: { CRONCE_DENY_ADDRESSES: '127.0.0.1' } }),
    ]);
    expect([proxied.outcomes, denied.outcomes, receiver.connections]).toEqual([
      ['succeeded'],
      ['misconfigured'],
      [],
    ]);
  });

  // This server drops a request on a connection that is past its time, and says so only later, as over a slow network.
  test.for([300, 380, 450, 600, 1000])(
    'a server that drops a connection after %i ms idle costs no attempt',
    async (limit, { scope }) => {
      const server = createServer((socket) => {
        const openedAt = performance.now();
        const timer = setTimeout(() => socket.end(), limit + 100);
        socket
          .on('error', () => {})
          .once('data', () => {
            if (performance.now() - openedAt > limit) return;
            clearTimeout(timer);
            socket.end('HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n');
          });
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      scope.defer(() => server.close());
      expect((await burst(scope, 40, http(`http://127.0.0.1:${server.address().port}`))).outcomes).toEqual([
        'succeeded',
      ]);
    },
  );

  test('they are given up for an earlier request, which a server with one thread could not serve', async ({
    scope,
  }) => {
    const receiver = await startReceiver(scope);
    const cronce = await startCronce(scope, { redis });
    const at = new Date(Date.now() + 8000);
    await cronce.post('/v1/apply', {
      schedules: ['a', 'b'].map((name) => ({ name, at, action: http(receiver.url) })),
    });
    await cronce.put('earlier', { at: new Date(at - 900), action: http(receiver.url) });
    await cronce.recorded('earlier', 'succeeded');
    await eventually(() => receiver.connections[0].socket.destroyed);
    await cronce.recorded('b', 'succeeded');
    expect(openedBefore(receiver, +at)).toHaveLength(2);
  });

  test('a target that cannot be reached had no effect, as ever', async ({ scope }) => {
    const { records } = await burst(scope, 3, http(`http://127.0.0.1:${await freePort()}`));
    expect(records).toMatchObject(
      Array.from({ length: 3 }, () => ({ failure: { class: 'transient', effect: 'none' } })),
    );
  });

  test('its token is fetched once, and a 401 to that is not blamed on its age', async ({ scope }) => {
    const answer = ({ url }, response) => url === '/token' && response.end('{"access_token":"abc"}');
    const receiver = await startReceiver(scope, { answer });
    const auth = {
      type: 'oauth2',
      tokenUrl: `${receiver.url}/token`,
      clientId: 'id',
      clientSecret: 'secret',
    };
    const { dueAt, outcomes } = await burst(scope, 3, http(`${receiver.url}/status/401`, { auth }));
    expect(outcomes).toEqual(['unauthorized']);
    expect(receiver.arrivals.filter(({ at }) => at < dueAt).map(({ url }) => url)).toEqual(['/token']);
  });
});

test('spares that are behind their plan do not pile up their handshakes', async () => {
  const handshakes = { underWay: 0, most: 0, ended: 0 };
  const connect = (callback) => {
    handshakes.most = Math.max(handshakes.most, ++handshakes.underWay);
    setImmediate(() => {
      handshakes.underWay--;
      handshakes.ended++;
      callback(null, new Socket());
    });
  };
  // With no time to spread them over, every spare but the first is late.
  const plan = { count: 100, startIn: 0, length: 0, dueIn: 60_000, inTurn: (open) => open() };
  const stock = new Stock(connect, plan, () => {});
  await eventually(() => handshakes.ended === 101);
  stock.giveUp();
  expect(handshakes.most).toBe(1);
});
