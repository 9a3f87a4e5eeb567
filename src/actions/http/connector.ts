import { ADDRCONFIG, type LookupAddress, promises as dns } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { createSecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { buildConnector } from 'undici';
import { SECOND } from '../../model/duration.ts';
import { ADDRESS_PATIENCE } from '../network.ts';
import type { DenyList } from './deny.ts';

/** Connects only to addresses that have passed the deny list, so a name cannot resolve elsewhere after the check. */
export function connectorFor(denied: DenyList): buildConnector.connector {
  // Node looks up only two names at a time, so the connections of a burst share cached lookups.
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
    // The pools turn HTTP/2 off too, but a connector of our own does not follow them.
    allowH2: false,
    // One shared context. Node would build one for each connection, which takes as long as the handshake.
    secureContext: createSecureContext(),
    maxCachedSessions: 10_000,
    lookup,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ADDRESS_PATIENCE,
    timeout: 30 * SECOND,
  });
  // Look the host up before connecting. Node skips `lookup` for an IP address, which would bypass the deny list.
  // Also, time spent queueing for a lookup must not count against the connection's timeout.
  return (options, callback) =>
    void allowed
      .forceFetch(options.hostname)
      .then(() => connect(options, callback))
      .catch((error: Error) => callback(error, null));
}
