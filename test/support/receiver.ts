import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text } from 'node:stream/consumers';

/**
 * Counts what arrives. `/status/503` answers so, `/hang` waits until `release`, `/drop` cuts the connection,
 * and anything else succeeds, unless `answer` takes the request and returns true.
 */
export async function startReceiver(scope, { answer, tls } = {}) {
  const arrivals = [];
  const hanging = [];
  const listener = async (request, response) => {
    const { method, url, headers } = request;
    const arrival = { at: Date.now(), method, url, headers, key: headers['idempotency-key'], body: '' };
    arrivals.push(arrival);
    arrival.body = await text(request).catch(() => '');
    if (await answer?.(arrival, response)) return;
    const [, route, status] = url.split(/[/?]/);
    if (route === 'hang') hanging.push(response);
    else if (route === 'drop') request.socket.destroy();
    else response.writeHead(route === 'status' ? Number(status) : 200).end('answered');
  };
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  const connections = [];
  server.on('connection', (socket) => connections.push({ at: Date.now(), socket }));
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 8192 }), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  const { port } = server.address();
  return {
    port,
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    arrivals,
    connections,
    of: (schedule) => arrivals.filter(({ headers }) => headers['cronce-schedule'] === schedule),
    release: () => hanging.splice(0).forEach((response) => response.end()),
  };
}
