import { once } from 'node:events';
import { createServer } from 'node:http';
import { answer, expectBurstsOf, tally } from './tally.js';

const HOSTS = 8;
let [lastHeader, lastDueAt] = ['', 0];

const servers = Array.from({ length: HOSTS }, (_, index) =>
  createServer((request, response) => {
    const header = request.headers['cronce-scheduled-for'];
    if (header !== lastHeader) [lastHeader, lastDueAt] = [header, Date.parse(header)];
    tally(lastDueAt);
    response.writeHead(204).end();
  }).listen({ port: 0, host: `127.0.0.${index + 1}`, backlog: 8192 }),
);
await Promise.all(servers.map((server) => once(server, 'listening')));

answer({
  expectBurstsOf,
  origins: () => servers.map((server) => `http://${server.address().address}:${server.address().port}`),
});
