import { STATUS_CODES } from 'node:http';
import { SECOND } from '../../model/duration.ts';
import type { Effect, Failure, FailureClass } from '../../model/failure.ts';

export type ResponseHeaders = Record<string, string | string[] | undefined>;

type Row = [code: string, FailureClass, Effect];

/** The effect is `none` only where HTTP says that the request was refused before it was processed. */
const ROWS: [statuses: number[], ...Row][] = [
  [[303], 'redirected', 'unknown', 'possible'],
  [[307, 308], 'redirected', 'permanent', 'none'],
  [[401, 407], 'unauthorized', 'permanent', 'none'],
  [[403], 'forbidden', 'permanent', 'none'],
  // Frameworks also answer 404 when a record is missing half way through the work.
  [[404, 410], 'not_found', 'permanent', 'possible'],
  [[405, 411, 412, 413, 414, 415, 417, 431], 'bad_request', 'permanent', 'none'],
  [[408], 'timeout', 'transient', 'possible'],
  [[409], 'conflict', 'unknown', 'possible'],
  [[421, 425], 'unavailable', 'transient', 'none'],
  [[429], 'throttled', 'transient', 'none'],
  [[501], 'server_error', 'permanent', 'possible'],
  [[505], 'server_error', 'permanent', 'none'],
  [[502, 503, 504], 'unavailable', 'transient', 'possible'],
];

const BY_STATUS = new Map(
  ROWS.flatMap(([statuses, ...row]) => statuses.map((status): [number, Row] => [status, row])),
);

function rowFor(status: number): Row {
  if (BY_STATUS.has(status)) return BY_STATUS.get(status)!;
  if (status < 400) return ['redirected', 'permanent', 'possible'];
  return status < 500 ? ['bad_request', 'permanent', 'possible'] : ['server_error', 'unknown', 'possible'];
}

/** Nothing for a 2xx. */
export function statusFailure(status: number, headers: ResponseHeaders, url: URL): Failure | undefined {
  if (status < 300) return undefined;
  const [code, failureClass, effect] = rowFor(
    status === 403 && headers['retry-after'] !== undefined ? 429 : status,
  );
  let reason = `${url.host} answered ${status} ${STATUS_CODES[status] ?? ''}`.trimEnd();
  const target = code === 'redirected' && headers.location && URL.parse(String(headers.location), url.href);
  // The target's query is left out, because it may hold a credential.
  if (target) reason += `, pointing to ${target.origin}${target.pathname}; redirects are never followed`;
  return { class: failureClass, code, effect, reason };
}

/** undici turns a proxy's 407, and its refusal of a tunnel, into errors with the status in their text. */
export function proxyRefusal({ message }: Error, host: string): Failure | undefined {
  const status = /^Proxy (?:Authentication Required|response) \((\d{3})\)/.exec(message)?.[1];
  if (!status) return undefined;
  const [code, failureClass] = rowFor(Number(status));
  const reason = `the proxy answered ${status}, and passed nothing on to ${host}`;
  return { class: failureClass, code, effect: 'none', reason };
}

/** The header is a number of seconds, or a date. */
export function retryAfterIn({ 'retry-after': header }: ResponseHeaders): number | undefined {
  if (header === undefined) return undefined;
  const text = String(header).trim();
  return Math.max((/^\d+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - Date.now()) || 0, 0);
}
