import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { codeOf, messageOf, Refusal } from '../../model/refusal.ts';

const starting: RequestListener = (_, response) => {
  response.writeHead(503, { 'content-type': 'application/problem+json' });
  response.end(
    JSON.stringify({
      type: 'about:blank',
      title: 'Service Unavailable',
      status: 503,
      detail: 'cronce is starting',
    }),
  );
};

/** A port that is taken before anything else happens, and answered once there is an API. */
export class Listener {
  /** How to reach it from this host. */
  readonly url: string;
  readonly onLoopback: boolean;
  readonly #server: Server;

  private constructor(server: Server) {
    const { address, port } = server.address() as AddressInfo;
    const host = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address;
    this.url = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
    this.onLoopback = address.startsWith('127.') || address === '::1';
    this.#server = server;
  }

  static async open(host: string, port: number): Promise<Listener> {
    const server = createServer(starting);
    try {
      await once(server.listen(port, host), 'listening');
      return new Listener(server);
    } catch (error) {
      if (codeOf(error) === 'EADDRINUSE') {
        throw new Refusal(
          'unavailable',
          `port ${port} on ${host} is taken; stop what is using it, or choose another with --port`,
        );
      }
      throw new Refusal(
        'unavailable',
        `cannot listen on ${host}:${port} (${messageOf(error)}); check --host and --port`,
      );
    }
  }

  answerWith(app: Hono): void {
    const listener = getRequestListener(app.fetch);
    this.#server
      .off('request', starting)
      .on('request', (request, response) => void listener(request, response));
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
