import { unescape } from 'node:querystring';
import { toIso } from '../../model/iso.ts';
import { misconfigured } from '../action-error.ts';
import type { Run } from '../run.ts';
import type { Filler } from '../placeholders.ts';
import { whyNoCallback } from './callback.ts';
import { HEADER_VALUE, type HttpAction } from './schema.ts';
import { signatureHeaders } from './signature.ts';

export interface HttpRequest {
  url: URL;
  method: string;
  /** By lower-case name. */
  headers: Record<string, string>;
  body?: string;
}

export function buildRequest(
  action: HttpAction,
  { identity, fill, options }: Run,
  publicUrl?: string,
): HttpRequest {
  const { url, headers } = requestTo(action.url, fill);
  headers['idempotency-key'] = identity.key;
  headers['cronce-schedule'] = identity.schedule;
  headers['cronce-scheduled-for'] = toIso(identity.scheduledFor);
  Object.assign(headers, options.trace?.headers);
  if (options.callbackToken) {
    const unreachable = whyNoCallback(url.href, publicUrl);
    if (unreachable) throw misconfigured(unreachable);
    fill.secrets.push(options.callbackToken);
    headers['cronce-callback'] =
      `${publicUrl!.replace(/\/+$/, '')}/v1/callbacks/${identity.id}?token=${options.callbackToken}`;
  }
  const { auth, signingSecret } = action;
  if (auth?.type === 'basic')
    headers.authorization = basic(fill.text(auth.username), fill.text(auth.password), fill);
  if (auth?.type === 'bearer')
    headers.authorization = headerValue('Authorization', `Bearer ${fill.text(auth.token)}`);
  for (const name in action.headers)
    headers[name.toLowerCase()] = headerValue(name, fill.text(action.headers[name]!));

  let body: string | undefined;
  if (action.json !== undefined) {
    headers['content-type'] ??= 'application/json';
    body = JSON.stringify(fill.json(action.json));
  } else if (action.body !== undefined) {
    headers['content-type'] ??= 'text/plain; charset=utf-8';
    body = fill.body(action.body, headers['content-type']);
  }
  if (signingSecret) Object.assign(headers, signatureHeaders(fill.text(signingSecret), identity.key, body));
  return { url, method: action.method, headers, body };
}

/** The URL and basic headers that every request starts with. Credentials in the URL become the Authorization header. */
export function requestTo(template: string, fill: Filler): Pick<HttpRequest, 'url' | 'headers'> {
  const url = URL.parse(fill.url(template));
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw misconfigured('with its secrets filled in, the url is not an http or https URL');
  const headers: HttpRequest['headers'] = { 'user-agent': 'cronce' };
  if (url.username || url.password)
    headers.authorization = basic(unescape(url.username), unescape(url.password), fill);
  return { url, headers };
}

export function basic(username: string, password: string, fill: Filler): string {
  const credentials = Buffer.from(`${username}:${password}`).toString('base64');
  fill.secrets.push(credentials);
  return `Basic ${credentials}`;
}

function headerValue(name: string, value: string): string {
  if (HEADER_VALUE.test(value)) return value;
  throw misconfigured(`with its secrets filled in, the header ${name} is not one line of Latin-1 text`);
}
