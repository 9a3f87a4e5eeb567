import { unescape } from 'node:querystring';
import {
  AuthorizationError,
  connect,
  credsAuthenticator,
  type NatsConnection,
  nkeyAuthenticator,
  type NodeConnectionOptions,
  PermissionViolationError,
  TimeoutError,
} from '@nats-io/transport-node';
import type { Failure } from '../../model/failure.ts';
import { codeOf, messageOf } from '../../model/refusal.ts';
import { ActionError, misconfigured } from '../action-error.ts';
import { connectFailure } from '../network.ts';
import type { Connection } from '../shared-connections.ts';
import { Denials } from './denials.ts';
import type { NatsAction } from './schema.ts';

/** Where and as whom to connect, with secrets filled in. */
export interface Address extends Pick<NatsAction, 'auth' | 'tls'> {
  servers: string[];
}

/** A connection that never reconnects, since the client would then send what it had buffered. */
export class Link implements Connection {
  readonly nats: NatsConnection;
  /** The server reports a denied plain publish only as an error on the connection, not as a reply. */
  readonly denials = new Denials();
  readonly #onClose = new Set<(error: Error) => void>();

  private constructor(nats: NatsConnection) {
    this.nats = nats;
    void this.#watch();
  }

  static async open(address: Address): Promise<Link> {
    const options = { ...optionsFor(address), name: 'cronce', reconnect: false, noAsyncTraces: true };
    try {
      return new Link(await connect(options));
    } catch (error) {
      const { reason, ...failure } = failedToConnect(error, hostsOf(address));
      throw new ActionError(reason, failure);
    }
  }

  isOpen(): boolean {
    return !this.nats.isClosed();
  }

  close(): Promise<void> {
    return this.nats.close();
  }

  /** The client's own `flush` never returns if the connection closes. */
  flush(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#onClose.add(reject);
      // Wait one more turn of the event loop, so that `#watch` sees any error that came before the PONG.
      this.nats.flush().then(() => setImmediate(() => (this.#onClose.delete(reject), resolve())), reject);
    });
  }

  async #watch(): Promise<void> {
    for await (const status of this.nats.status()) {
      const error = status.type === 'error' ? status.error : undefined;
      if (error instanceof PermissionViolationError && error.operation === 'publish')
        this.denials.add(error.subject);
    }
    for (const reject of this.#onClose) reject(new Error('the connection closed'));
  }
}

export function hostsOf({ servers }: Address): string {
  return urlsOf(servers)
    .map(({ host }) => host)
    .join(', ');
}

function urlsOf(servers: string[]): URL[] {
  return servers
    .flatMap((list) => list.split(','))
    .map((server) => {
      const url = URL.parse(server.includes('://') ? server : `nats://${server}`);
      if (!url) throw misconfigured('with its secrets filled in, a server is not a valid URL');
      return url;
    });
}

function optionsFor({ servers, auth, tls }: Address): NodeConnectionOptions {
  const urls = urlsOf(servers);
  // The client ignores a URL's scheme and credentials.
  const where = {
    servers: urls.map(({ host }) => host),
    tls: tls ?? (urls.some(({ protocol }) => protocol === 'tls:') ? {} : undefined),
  };
  const [user, pass] = [unescape(urls[0]!.username), unescape(urls[0]!.password)];
  switch (auth?.type) {
    case 'basic':
      return { ...where, user: auth.username, pass: auth.password };
    case 'token':
      return { ...where, token: auth.token };
    case 'nkey':
      return { ...where, authenticator: nkeyAuthenticator(Buffer.from(auth.seed)) };
    case 'credentials':
      return { ...where, authenticator: credsAuthenticator(Buffer.from(`${auth.credentials}\n`)) };
    default:
      return pass ? { ...where, user, pass } : { ...where, token: user || undefined };
  }
}

function failedToConnect(error: unknown, hosts: string): Failure {
  const message = messageOf(error);
  if (error instanceof AuthorizationError || /nkeys|credentials/i.test(message)) {
    return {
      class: 'permanent',
      code: 'unauthorized',
      effect: 'none',
      reason: `signing in to ${hosts} failed: ${message}`,
    };
  }
  const cause = (error as Error | undefined)?.cause ?? error;
  const code = error instanceof TimeoutError ? 'ETIMEDOUT' : /\btls\b/i.test(message) ? 'TLS' : codeOf(cause);
  return connectFailure(Object.assign(new Error(messageOf(cause)), { code }), hosts);
}
