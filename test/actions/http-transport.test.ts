import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { expect } from 'vitest';
import { openActions, row } from '../support/actions.ts';
import { http, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { test } from '../support/test.ts';
import { makeCertificate } from '../support/tls.ts';

async function listen(scope, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** A proxy that passes nothing on, and answers requests and tunnels alike with `status`. */
function startProxy(scope, status) {
  const proxy = createHttpServer((_, response) => response.writeHead(status).end('proxy'));
  proxy.on('connect', (_, client) => client.on('error', () => {}).end(`HTTP/1.1 ${status} No\r\n\r\n`));
  return listen(scope, proxy);
}

test.for([
  ['http', 407, 'unauthorized permanent none'],
  ['https', 407, 'unauthorized permanent none'],
  ['https', 403, 'forbidden permanent none'],
  ['https', 502, 'unavailable transient none'],
  ['http', 502, 'unavailable transient possible'],
])("for %s, a proxy's %d is %s", async ([scheme, status, expected], { scope }) => {
  const { port } = await startReceiver(scope);
  const { perform } = openActions(scope, { env: { http_proxy: await startProxy(scope, status) } });
  const ending = await perform(http(`${scheme}://127.0.0.1:${port}`));
  expect([row(ending), ending.failure.reason]).toEqual([
    `failed ${expected}`,
    expect.stringContaining(`answered ${status}`),
  ]);
});

test.for([
  ['example.com, 127.0.0.0/8', 'answered'],
  ['10.0.0.0/8,bad/range,127.0.0.1', 'answered'],
  ['127.0.1.0/24,::1,fd00::/8', 'proxy'],
])('with NO_PROXY=%s, the reply is "%s"', async ([NO_PROXY, output], { scope }) => {
  const { url } = await startReceiver(scope);
  const { perform } = openActions(scope, { env: { http_proxy: await startProxy(scope, 200), NO_PROXY } });
  expect(await perform(http(url))).toMatchObject({ outcome: 'succeeded', output });
});

// HTTP/2 would send a request again after REFUSED_STREAM or GOAWAY.
test.for(['directly', 'through a tunnel'])(
  'a connection made %s offers only HTTP/1.1',
  async (route, { scope }) => {
    const offers = [];
    const ALPNCallback = ({ protocols }) => void offers.push(protocols);
    const server = createTlsServer({ ...makeCertificate(scope), ALPNCallback });
    const address = await listen(scope, server);
    const proxy = createHttpServer().on('connect', (_, client) => {
      const far = connect(server.address().port, '127.0.0.1');
      for (const socket of [client, far]) scope.defer(() => socket.destroy());
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client
        .on('error', () => {})
        .pipe(far.on('error', () => {}))
        .pipe(client);
    });
    const env = route === 'directly' ? {} : { https_proxy: await listen(scope, proxy) };
    await openActions(scope, { env }).perform(http(`https://${address}`));
    expect(offers).toEqual([['http/1.1']]);
  },
);

test.for(['http', 'https'])(
  'a proxy with TLS is offered only HTTP/1.1, for %s',
  async (scheme, { scope }) => {
    const offers = [];
    const ALPNCallback = ({ protocols }) => void offers.push(protocols);
    const proxy = await listen(scope, createTlsServer({ ...makeCertificate(scope), ALPNCallback }));
    const { port } = await startReceiver(scope);
    const { perform } = openActions(scope, { env: { http_proxy: `https://${proxy}` } });
    await perform(http(`${scheme}://127.0.0.1:${port}`));
    expect(offers).toEqual([['http/1.1']]);
  },
);

test.for([
  ['IP:127.0.0.1', 'unauthorized'],
  ['DNS:localhost', 'tls'],
])(
  'a proxy with TLS at an IP address, with a certificate for %s, gives %s',
  async ([subject, code], { scope }) => {
    const certificate = makeCertificate(scope, subject);
    const proxy = createHttpsServer(certificate, (_, response) => response.writeHead(407).end());
    proxy.on('connect', (_, client) => client.on('error', () => {}).end('HTTP/1.1 407 No\r\n\r\n'));
    const env = {
      http_proxy: `https://${await listen(scope, proxy)}`,
      NODE_EXTRA_CA_CERTS: certificate.certFile,
    };
    const [cronce, { port }] = await Promise.all([startCronce(scope, { env }), startReceiver(scope)]);
    for (const scheme of ['http', 'https'])
      expect((await cronce.perform(http(`${scheme}://127.0.0.1:${port}`))).failure).toMatchObject({ code });
  },
);

const CONTINUE = 'HTTP/1.1 100 Continue\r\n\r\n';
const HINTS = 'HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n';
// The body looks like an interim response, and must arrive whole.
const FINAL = `HTTP/1.1 200 OK\r\nContent-Length: ${CONTINUE.length}\r\n\r\n${CONTINUE}`;

test.for([
  ['at once', [CONTINUE + FINAL]],
  ['among other interim responses', [HINTS, CONTINUE + CONTINUE, FINAL]],
  ['byte by byte', [...(CONTINUE + FINAL)]],
])('a 100 Continue that comes %s is passed over, also from a proxy', async ([, pieces], { scope }) => {
  let requests = 0;
  const server = createServer({ noDelay: true }, (socket) => {
    scope.defer(() => socket.destroy());
    socket.on('data', async () => {
      requests++;
      for (const piece of pieces)
        await new Promise((resolve) => socket.write(piece, () => setImmediate(resolve)));
    });
  });
  const at = await listen(scope, server);
  for (const { perform } of [openActions(scope), openActions(scope, { env: { http_proxy: at } })])
    for (let run = 0; run < 3; run++)
      expect(await perform(http(`http://${at}`))).toMatchObject({ outcome: 'succeeded', output: CONTINUE });
  expect(requests).toBe(6);
});
