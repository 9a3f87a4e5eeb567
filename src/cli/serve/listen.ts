import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { problem } from '../../api/problem.ts';
import { isLoopback } from '../../model/loopback.ts';
import { codeOf, messageOf, Refusal } from '../../model/refusal.ts';

/** Binds the port before cronce opens its store, and passes requests to the API once the API exists. */
export class Listener {
  /** How to reach it from this host. */
  readonly url: string;
  readonly onLoopback: boolean;
  /** What callers are told until there is an API. */
  progress = 'cronce is starting';
  readonly #server: Server;
  #app: Hono | undefined;

  private constructor(server: Server) {
    const { address, port } = server.address() as AddressInfo;
    const host = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address;
    this.url = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
    this.onLoopback = isLoopback(address);
    const answer = getRequestListener(
      (request, env) => this.#app?.fetch(request, env) ?? this.#answerEarly(request),
    );
    this.#server = server.on('request', (request, response) => void answer(request, response));
  }

  static async open(host: string, port: number): Promise<Listener> {
    const server = createServer();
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
    this.#app = app;
  }

  /** /healthz succeeds early, or a supervisor would take a wait for an older release to stop for a hang. */
  #answerEarly({ url }: Request): Response {
    return new URL(url).pathname === '/healthz'
      ? Response.json({ status: 'ok' })
      : problem(503, this.progress);
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
