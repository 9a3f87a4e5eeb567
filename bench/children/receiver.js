import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, createServer as createRelay } from 'node:net';
import { answer, expectBurstsOf, tally } from './tally.js';

const [cert, key] = process.argv.slice(2).map((file) => readFileSync(file));
let [lastHeader, lastDueAt, count] = ['', 0, 0];

/** The first part of the path says how long the reply takes. Varied ones are spread evenly over a log scale. */
function serve(request, response) {
  const header = request.headers['cronce-scheduled-for'];
  if (header !== lastHeader) [lastHeader, lastDueAt] = [header, Date.parse(header)];
  tally(lastDueAt);
  const reply = () => response.writeHead(204).end();
  if (request.url.startsWith('/slow')) setTimeout(reply, 50);
  else if (request.url.startsWith('/varied'))
    setTimeout(reply, Math.round(5 * 400 ** ((count++ * 0.618) % 1)));
  else reply();
}

async function listen(scheme, server, host = '127.0.0.1') {
  await once(server.listen({ port: 0, host, backlog: 8192 }), 'listening');
  return `${scheme}://${host}:${server.address().port}`;
}

/** Passes each packet on 15 ms later. The first also waits for TCP's own handshake, which loopback does at once. */
function relayTo(port) {
  return createRelay({ noDelay: true }, (near) => {
    const [far, openAt] = [connect({ port, host: '127.0.0.1', noDelay: true }), performance.now() + 30];
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      const delay = () => Math.max(openAt - performance.now(), 0) + 15;
      from.on('data', (chunk) => setTimeout(() => to.write(chunk), delay()));
      from.on('error', () => {}).on('close', () => setTimeout(() => to.destroy(), delay()));
    }
  });
}

const several = (length, start) => Promise.all(Array.from({ length }, (_, index) => start(index)));
const plain = await several(8, (index) => listen('http', createServer(serve), `127.0.0.${index + 1}`));
const secure = await several(1000, () => listen('https', createSecureServer({ cert, key }, serve)));
const distant = await listen('https', relayTo(new URL(secure[0]).port));

answer({ expectBurstsOf, origins: () => ({ plain, secure, distant }) });
