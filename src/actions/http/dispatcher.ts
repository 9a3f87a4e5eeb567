import { isIP } from 'node:net';
import { Agent, type buildConnector, Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { withoutBrackets } from '../../model/host.ts';
import { misconfigured } from '../action-error.ts';
import type { ActionSettings } from '../kind.ts';
import { KEEP_ALIVE } from '../shared-connections.ts';
import { connectorFor } from './connector.ts';
import { DenyList } from './deny.ts';
import { skippingInterimResponses } from './interim.ts';
import { AddressRanges } from './ranges.ts';
import { Spares } from './spares.ts';

const POOL = {
  // HTTP/2 sends a request again after REFUSED_STREAM or GOAWAY. undici passes this on to a tunnel's connector.
  allowH2: false,
  pipelining: 1,
  keepAliveTimeout: KEEP_ALIVE,
  keepAliveMaxTimeout: KEEP_ALIVE,
  // The action's own timeout is the one deadline.
  headersTimeout: 0,
  bodyTimeout: 0,
};

/** The result has `spares` only if no proxy is set, so that every request goes straight to its origin. */
export function openDispatcher({ denyAddresses, env }: Pick<ActionSettings, 'denyAddresses' | 'env'>): {
  dispatcher: Dispatcher;
  spares?: Spares;
} {
  const denied = new DenyList(denyAddresses);
  const spares = new Spares(connectorFor(denied));
  const options = { connect: spares.connector, factory: poolFor };
  const direct = new Agent(options);

  const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? '';
  const [httpProxy, httpsProxy] = [setting('http_proxy'), setting('https_proxy')].map(withScheme);
  if (!httpProxy && !httpsProxy) return { dispatcher: direct, spares };

  const noProxy = setting('no_proxy');
  const proxied = new EnvHttpProxyAgent({
    ...options,
    httpProxy,
    httpsProxy,
    noProxy,
    proxyTunnel: false,
    proxyTls: { allowH2: false },
    clientFactory: (proxy, own) => new Pool(proxy, { ...own, connect: connectorIn(own) }),
  });
  return { dispatcher: new ProxyRouter(direct, proxied, noProxy, denied) };
}

/** Every route gets its connections here: direct, to a proxy, or through a proxy's tunnel. */
function poolFor(origin: string | URL, options: object): Pool {
  return new Pool(origin, { ...options, ...POOL, connect: skippingInterimResponses(connectorIn(options)) });
}

/** undici gives a proxy's IP address as the TLS server name, which Node refuses. With none, the address is checked. */
function connectorIn(options: object): buildConnector.connector {
  const { connect } = options as { connect: buildConnector.connector };
  return (target, callback) =>
    connect(isAddress(target.servername) ? { ...target, servername: undefined } : target, callback);
}

const isAddress = (name?: string): boolean => isIP(withoutBrackets(name ?? '')) !== 0;

/** Applies the addresses and ranges in NO_PROXY. undici applies the host names in it. */
class ProxyRouter extends Dispatcher {
  readonly #direct: Dispatcher;
  readonly #proxied: Dispatcher;
  readonly #unproxied = new AddressRanges();
  readonly #denied: DenyList;

  constructor(direct: Dispatcher, proxied: Dispatcher, noProxy: string, denied: DenyList) {
    super();
    this.#direct = direct;
    this.#proxied = proxied;
    this.#denied = denied;
    for (const entry of noProxy.split(/[,\s]/)) this.#unproxied.add(entry);
  }

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    // A proxy resolves names itself, so only an address in the URL can be checked.
    const { hostname } = new URL(options.origin!);
    const refusal = this.#denied.refusalOf(hostname);
    if (refusal) throw refusal;
    return (this.#unproxied.has(hostname) ? this.#direct : this.#proxied).dispatch(options, handler);
  }

  override async destroy(): Promise<void> {
    await Promise.all([this.#direct.destroy(), this.#proxied.destroy()]);
  }
}

/** The proxy variables are often written as host:port, with no scheme. */
function withScheme(proxy: string): string {
  const url = proxy && !proxy.includes('://') ? `http://${proxy}` : proxy;
  if (url && !URL.canParse(url)) throw misconfigured('http_proxy or https_proxy is not a valid URL');
  return url;
}
