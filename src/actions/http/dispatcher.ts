import { Agent, type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { misconfigured } from '../action-error.ts';
import type { ActionSettings } from '../kind.ts';
import { KEEP_ALIVE } from '../shared-connections.ts';
import { connectorFor } from './connector.ts';
import { DenyList } from './deny.ts';

const POOL = {
  pipelining: 1,
  keepAliveTimeout: KEEP_ALIVE,
  keepAliveMaxTimeout: KEEP_ALIVE,
  // The action's own timeout is the one deadline.
  headersTimeout: 0,
  bodyTimeout: 0,
};

export function openDispatcher({
  denyAddresses,
  env,
}: Pick<ActionSettings, 'denyAddresses' | 'env'>): Dispatcher {
  const denied = new DenyList(denyAddresses);
  const connect = connectorFor(denied);

  const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? '';
  const [httpProxy, httpsProxy] = [setting('http_proxy'), setting('https_proxy')].map(withScheme);
  if (!httpProxy && !httpsProxy) return new Agent({ ...POOL, connect });

  const factory = (origin: string | URL, options: object): Pool => new Pool(origin, { ...options, ...POOL });
  const proxied = new EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    noProxy: setting('no_proxy'),
    proxyTunnel: false,
    connect,
    factory,
  });
  // A proxy resolves names itself, so only an address in the URL can be checked.
  return proxied.compose((dispatch) => (options, handler) => {
    const refusal = denied.refusalOf(new URL(options.origin!).hostname);
    if (refusal) throw refusal;
    return dispatch(options, handler);
  });
}

/** The variables are often written as host:port. */
function withScheme(proxy: string): string {
  const url = proxy && !proxy.includes('://') ? `http://${proxy}` : proxy;
  if (url && !URL.canParse(url)) throw misconfigured('http_proxy or https_proxy is not a valid URL');
  return url;
}
