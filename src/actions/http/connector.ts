import { ADDRCONFIG, type LookupAddress, promises as dns } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { createSecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { buildConnector } from 'undici';
import { SECOND } from '../../model/duration.ts';
import { ADDRESS_PATIENCE } from '../network.ts';
import type { DenyList } from './deny.ts';

/** Opens connections, only ever to addresses that it has checked, so that a name cannot resolve anew in between. */
export function connectorFor(denied: DenyList): buildConnector.connector {
  // Node looks up two names at a time, so the connections of a burst share their answers.
  const allowed = new LRUCache<string, LookupAddress[]>({
    max: 10_000,
    ttl: SECOND,
    ignoreFetchAbort: true,
    async fetchMethod(hostname): Promise<LookupAddress[]> {
      const addresses = await dns.lookup(hostname, { all: true, hints: ADDRCONFIG });
      const refusal = addresses.map(({ address }) => denied.refusalOf(address)).find(Boolean);
      if (refusal) throw refusal;
      return addresses;
    },
  });
  const lookup: LookupFunction = (hostname, _, callback) =>
    void allowed.forceFetch(hostname).then(
      (addresses) => callback(null, addresses),
      (error: Error) => callback(error, []),
    );
  const connect = buildConnector({
    // HTTP/2 sends a request again after REFUSED_STREAM or GOAWAY.
    allowH2: false,
    // Node would make one for each connection, which takes as long as the handshake.
    secureContext: createSecureContext(),
    maxCachedSessions: 10_000,
    lookup,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ADDRESS_PATIENCE,
    timeout: 30 * SECOND,
  });
  // First, since Node does not look up an address in a URL, and a name's wait for its turn is not the host's fault.
  return (options, callback) =>
    void allowed
      .forceFetch(options.hostname)
      .then(() => connect(options, callback))
      .catch((error: Error) => callback(error, null));
}
