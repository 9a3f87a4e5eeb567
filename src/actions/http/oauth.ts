import { LRUCache } from 'lru-cache';
import type { Dispatcher } from 'undici';
import { MINUTE, SECOND } from '../../model/duration.ts';
import type { Failure } from '../../model/failure.ts';
import { ActionError } from '../action-error.ts';
import type { Filler } from '../placeholders.ts';
import { exchangeWithin } from './exchange.ts';
import { basic, type HttpRequest, requestTo } from './request.ts';
import type { OAuth } from './schema.ts';

const FETCH_LIMIT = 30 * SECOND;
/** For a token that comes with no lifetime. */
const ASSUMED_LIFETIME = 5 * MINUTE;
/** How long a failed fetch is cached, so that a burst does not hammer a token server that is failing. */
const FAILURE_MEMORY = SECOND;
/** The most tokens to fetch ahead at once. These fetches need their own cap, since they are not paced as starts are. */
const MOST_AHEAD = 64;

interface Entry {
  token: Promise<string>;
  /** When to fetch a new token, by the monotonic clock. Infinite while this token is being fetched. */
  renewAt: number;
  /** The instant of the occurrences for which it was fetched ahead. */
  preparedFor?: number;
}

export interface TokenUse {
  token: Promise<string>;
  /** The token was fetched for an earlier occurrence. */
  cached: boolean;
  drop: () => void;
}

/** Caches OAuth 2 client-credentials tokens, and renews them before they expire. Concurrent callers share a fetch. */
export class TokenCache {
  readonly #dispatcher: Dispatcher;
  readonly #entries = new LRUCache<string, Entry>({ max: 100_000 });
  /** How many are being fetched ahead. */
  #fetching = 0;

  constructor(dispatcher: Dispatcher) {
    this.#dispatcher = dispatcher;
  }

  /** Fetches a token ahead of an instant. A failure is ignored here: the occurrences fetch again, and record it. */
  prepare(auth: OAuth, fill: Filler, scheduledFor: number): void {
    if (this.#fetching >= MOST_AHEAD) return;
    const entry = this.#entryFor(auth, fill);
    if (entry.renewAt !== Infinity || entry.preparedFor !== undefined) return;
    entry.preparedFor = scheduledFor;
    this.#fetching++;
    void entry.token.catch(() => (entry.renewAt = 0)).finally(() => this.#fetching--);
  }

  use(auth: OAuth, fill: Filler, scheduledFor: number): TokenUse {
    const entry = this.#entryFor(auth, fill);
    return {
      token: entry.token,
      cached: entry.renewAt !== Infinity && entry.preparedFor !== scheduledFor,
      drop: (): void => void (entry.renewAt = 0),
    };
  }

  #entryFor(auth: OAuth, fill: Filler): Entry {
    const request = tokenRequest(auth, fill);
    const key = `${request.url.href} ${request.headers.authorization} ${request.body}`;
    const known = this.#entries.get(key);
    const entry = known && performance.now() < known.renewAt ? known : this.#fetch(request);
    this.#entries.set(key, entry);
    return entry;
  }

  #fetch(request: HttpRequest): Entry {
    const askedAt = performance.now();
    const entry: Entry = {
      renewAt: Infinity,
      token: fetchToken(this.#dispatcher, request).then(
        ({ token, lifetime }) => {
          entry.renewAt = askedAt + lifetime - Math.min(lifetime / 2, MINUTE);
          return token;
        },
        (error: unknown) => {
          entry.renewAt = performance.now() + FAILURE_MEMORY;
          throw error;
        },
      ),
    };
    return entry;
  }
}

function tokenRequest(auth: OAuth, fill: Filler): HttpRequest {
  const { clientId, clientSecret, scope, params, clientAuth } = fill.json(auth);
  const { url, headers } = requestTo(auth.tokenUrl, fill);
  Object.assign(headers, { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' });
  const form = new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }), ...params });
  if (clientAuth === 'body') {
    form.set('client_id', clientId);
    form.set('client_secret', clientSecret);
  } else {
    // RFC 6749, section 2.3.1: each is form-encoded first.
    headers.authorization = basic(encodeURIComponent(clientId), encodeURIComponent(clientSecret), fill);
  }
  return { url, method: 'POST', headers, body: form.toString() };
}

async function fetchToken(
  dispatcher: Dispatcher,
  request: HttpRequest,
): Promise<{ token: string; lifetime: number }> {
  const { failure, result, output = '' } = await exchangeWithin(dispatcher, request, FETCH_LIMIT);
  const { access_token: token, expires_in: seconds, error } = parseObject(output);
  if (failure) {
    const code = result?.status === 400 ? 'unauthorized' : failure.code;
    throw noToken({
      ...failure,
      code,
      reason: `${failure.reason}${typeof error === 'string' ? ` (${error})` : ''}`,
    });
  }
  if (typeof token !== 'string' || !/^[\x21-\x7e]+$/.test(token)) {
    throw noToken({
      class: 'unknown',
      code: 'server_error',
      reason: `${request.url.host} answered with no access_token`,
    });
  }
  return { token, lifetime: Number(seconds) > 0 ? Number(seconds) * SECOND : ASSUMED_LIFETIME };
}

/** The effect is always `none`: without a token, the action's own request was never sent. */
function noToken({ reason, ...failure }: Omit<Failure, 'effect'>): ActionError {
  return new ActionError(`getting a token failed: ${reason}`, { ...failure, effect: 'none' });
}

function parseObject(json: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(json) as object) };
  } catch {
    return {};
  }
}
