import { unescape } from 'node:querystring';
import { toIso } from '../../model/occurrence.ts';
import { misconfigured } from '../action-error.ts';
import type { Run } from '../run.ts';
import type { Filler } from '../placeholders.ts';
import { HEADER_VALUE, type HttpAction } from './schema.ts';
import { signatureHeaders } from './signature.ts';

export interface HttpRequest {
  url: URL;
  method: string;
  /** By lower-case name. */
  headers: Record<string, string>;
  body?: string;
}

export function buildRequest(action: HttpAction, { identity, fill }: Run): HttpRequest {
  const url = fillUrl(action.url, fill);
  const headers: Record<string, string> = {
    'user-agent': 'cronce',
    'idempotency-key': identity.key,
    'cronce-schedule': identity.schedule,
    'cronce-scheduled-for': toIso(identity.scheduledFor),
  };
  if (url.username || url.password)
    headers.authorization = basic(unescape(url.username), unescape(url.password), fill);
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

export function fillUrl(template: string, fill: Filler): URL {
  const url = URL.parse(fill.url(template));
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw misconfigured('with its secrets filled in, the url is not an http or https URL');
}

export function basic(username: string, password: string, fill: Filler): string {
  const credentials = Buffer.from(`${username}:${password}`).toString('base64');
  fill.secrets.push(credentials);
  return `Basic ${credentials}`;
}

export function headerValue(name: string, value: string): string {
  if (HEADER_VALUE.test(value)) return value;
  throw misconfigured(`with its secrets filled in, the header ${name} is not one line of Latin-1 text`);
}
