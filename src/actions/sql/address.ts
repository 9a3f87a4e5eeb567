import { Refusal } from '../../model/refusal.ts';

/** The values of libpq's `target_session_attrs`, and the kinds of server that each takes, in order. */
const KINDS = {
  any: ['any'],
  'read-write': ['read-write'],
  'read-only': ['read-only'],
  primary: ['primary'],
  standby: ['standby'],
  'prefer-standby': ['standby', 'any'],
} as const;

export type ServerKind = (typeof KINDS)[keyof typeof KINDS][number];

/** libpq's two modes in which TLS is optional, each with the pg modes to try in order. */
const EITHER_WAY = new Map([
  ['prefer', ['no-verify', 'disable']],
  ['allow', ['disable', 'no-verify']],
]);

const PLAIN_OPTIONS = new Set([
  'sslmode',
  'target_session_attrs',
  'application_name',
  'options',
  'connect_timeout',
]);

// URL cannot parse a list of hosts.
const URL_PARTS = /^(postgres(?:ql)?:\/\/(?:[^/?#]*@)?)([^/?#]*)([^?#]*)(?:\?([^#]*))?/i;

export interface Candidate {
  /** The ways to reach one host, as URLs for pg. */
  urls: string[];
  kind: ServerKind;
}

export interface SqlAddress {
  /** The hosts as written, without credentials. */
  server: string;
  /** In the order to try them. */
  candidates: Candidate[];
}

/** Parses the features of libpq's URLs that pg lacks: several hosts, the kind of server, and optional TLS. */
export function parseSqlUrl(url: string): SqlAddress {
  const [, start, server = '', path, query = ''] = URL_PARTS.exec(url) ?? [];
  if (!start) throw new Refusal('invalid', 'must be a URL that starts with postgres://');
  const options = new URLSearchParams(query);
  const modes = EITHER_WAY.get(options.get('sslmode') ?? '');
  // pg takes the last value of an option, so the URL's own text can stay as it is.
  const ways = modes?.map((mode) => `&sslmode=${mode}&uselibpqcompat=false`) ?? [''];
  const hosts = server.split(',').flatMap((host) => {
    // The host is left out for a Unix socket.
    if (!URL.canParse(`${start}${host || 'socket'}`)) throw new Refusal('invalid', 'is not a valid URL');
    return listedHosts(options).map((listed) => `${start}${host}${path}?${query}${listed}`);
  });
  const candidates = kindsOf(options).flatMap((kind) =>
    hosts.map((host) => ({ kind, urls: ways.map((way) => host + way) })),
  );
  return { server, candidates };
}

/** Whether a URL needs nothing from the instance's host. If not, pg may use PGPASSWORD, a key file or a socket. */
export function isSelfContained(url: string): boolean {
  const [, start = '', server = '', , query] = URL_PARTS.exec(url) ?? [];
  const options = [...new URLSearchParams(query).keys()];
  return (
    // URL parsers drop tabs and line ends, which could leave the password empty.
    !/\p{C}/u.test(url) &&
    /\/\/[^:@]+:[^@]+@$/.test(start) &&
    server.split(',').every((host) => /^[\w[][\w.:[\]-]*$/.test(host)) &&
    options.every((option) => PLAIN_OPTIONS.has(option))
  );
}

/** The options for each host of `host=a,b&port=1,2`. A single port serves them all. */
function listedHosts(options: URLSearchParams): string[] {
  const [hosts = [], ports = []] = ['host', 'port'].map((name) => options.get(name)?.split(','));
  if (hosts.length < 2) return [''];
  return hosts.map(
    (host, index) => `&${new URLSearchParams({ host, port: ports[index] ?? ports[0] ?? '' }).toString()}`,
  );
}

function kindsOf(options: URLSearchParams): readonly ServerKind[] {
  const wanted = options.get('target_session_attrs') ?? 'any';
  if (Object.hasOwn(KINDS, wanted)) return KINDS[wanted as keyof typeof KINDS];
  throw new Refusal('invalid', `target_session_attrs must be one of ${Object.keys(KINDS).join(', ')}`);
}
