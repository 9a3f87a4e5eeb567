import { Agent, buildConnector, type Dispatcher } from 'undici';
import { SECOND } from '../../model/duration.ts';
import type { ActionSettings } from '../kind.ts';
import { DenyList } from './deny.ts';

// A socket that dies as it is reused looks like a request that arrived, and nothing is sent again. So idle
// ones are dropped before any common server would drop them (the quickest wait two seconds).
const KEEP_ALIVE = 1.5 * SECOND;

export function openDispatcher({ denyAddresses }: ActionSettings): Dispatcher {
  const denied = new DenyList(denyAddresses);
  // HTTP/2 sends a request again after REFUSED_STREAM or GOAWAY.
  const connect = buildConnector({ allowH2: false, lookup: denied.lookup, timeout: 30 * SECOND });
  return new Agent({
    connect: (options, callback): void => {
      // An address in the URL is never looked up.
      const refusal = denied.refusalOf(options.hostname);
      if (refusal) queueMicrotask(() => callback(refusal, null));
      else connect(options, callback);
    },
    pipelining: 1,
    keepAliveTimeout: KEEP_ALIVE,
    keepAliveMaxTimeout: KEEP_ALIVE,
    // The action's own timeout is the one deadline.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
}
