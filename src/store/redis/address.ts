import { withoutBrackets } from '../../model/host.ts';
import { Refusal } from '../../model/refusal.ts';

export interface Node {
  host: string;
  port: number;
}

export interface RedisAddress {
  topology: 'single' | 'sentinel' | 'cluster';
  /** A Unix socket, in place of `nodes`. */
  path?: string;
  nodes: Node[];
  tls: boolean;
  username?: string;
  password?: string;
  db: number;
  primaryName?: string;
  sentinelPassword?: string;
  /** The address without credentials, for messages. */
  label: string;
}

// URL cannot parse a list of hosts.
const URL_PARTS =
  /^redis(s)?(?:\+(sentinel|cluster))?:\/\/(?:([^:]*)(?::(.*))?@)?([^/?@]+)([^?@]*)(?:\?([^@]*))?$/i;

export function parseRedisUrl(url: string): RedisAddress {
  const path = /^(?:unix:\/\/)?(\/.*)$/.exec(url)?.[1];
  if (path) return { topology: 'single', path, nodes: [], tls: false, db: 0, label: path };
  try {
    const [, tls, scheme = 'single', username, password, hosts, rest, query] = URL_PARTS.exec(url.trim())!;
    const topology = scheme.toLowerCase() as RedisAddress['topology'];
    const segments = rest!.split('/').filter(Boolean);
    const primaryName =
      topology === 'sentinel' ? decodeURIComponent(segments.shift() ?? 'mymaster') : undefined;
    const db = Number(segments[0] ?? 0);
    if (!Number.isInteger(db)) throw new TypeError('not a database number');
    return {
      topology,
      nodes: hosts!.split(',').map((host) => parseNode(host, topology === 'sentinel' ? 26379 : 6379)),
      tls: tls !== undefined,
      username: username ? decodeURIComponent(username) : undefined,
      password: password ? decodeURIComponent(password) : undefined,
      db,
      primaryName,
      sentinelPassword: new URLSearchParams(query).get('sentinelPassword') ?? undefined,
      label: hosts!,
    };
  } catch {
    // The text is not repeated, since it may hold a password.
    throw new Refusal(
      'invalid',
      'the Redis URL must look like redis://[user:password@]host[:port][/db], ' +
        'redis+sentinel://host:port,host:port/name or redis+cluster://host:port,host:port (rediss for TLS)',
    );
  }
}

function parseNode(text: string, defaultPort: number): Node {
  const { hostname, port } = new URL(`redis://${text}`);
  return { host: withoutBrackets(hostname), port: port ? Number(port) : defaultPort };
}
