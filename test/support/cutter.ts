import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/**
 * Passes traffic to a server, and cuts the client off just after passing on bytes that hold `marker`. So the
 * server acts, and the client never hears of it. `sent` counts how often the marker went by.
 */
export async function startCutter(scope, port, marker) {
  const cutter = { port: 0, sent: 0 };
  const sockets = new Set();
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => {}));
    upstream.pipe(client);
    client.on('close', () => upstream.end().resume());
    client.on('data', (data) => {
      upstream.write(data);
      if (data.includes(marker) && ++cutter.sent === 1) client.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  cutter.port = server.address().port;
  return cutter;
}
