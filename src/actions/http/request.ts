import { unescape } from 'node:querystring';
import { toIso } from '../../model/occurrence.ts';
import { misconfigured } from '../action-error.ts';
import type { Run } from '../kind.ts';
import type { Filler } from '../placeholders.ts';
import { HEADER_VALUE, type HttpAction } from './schema.ts';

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
  for (const name in action.headers)
    headers[name.toLowerCase()] = headerValue(name, fill.text(action.headers[name]!));

  let body: string | undefined;
  if (action.json !== undefined) {
    headers['content-type'] ??= 'application/json';
    body = JSON.stringify(fill.json(action.json));
  } else if (action.body !== undefined) {
    headers['content-type'] ??= 'text/plain; charset=utf-8';
    body = fill.text(action.body, encoderFor(headers['content-type'], action.body));
  }
  return { url, method: action.method, headers, body };
}

export function fillUrl(template: string, fill: Filler): URL {
  const url = URL.parse(
    fill.text(template, (value, position) => (position === 0 ? value : encodeURIComponent(value))),
  );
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

function encoderFor(contentType: string, body: string): (value: string) => string {
  if (/x-www-form-urlencoded/i.test(contentType)) return encodeURIComponent;
  if (/[/+](xml|html)/i.test(contentType))
    return (value) => value.replace(/[<>&"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  // JSON is often written as a body with no type.
  if (/[/+]json/i.test(contentType) || /^\s*(\{\s*"|\[)/.test(body))
    return (value) => JSON.stringify(value).slice(1, -1);
  return (value) => value;
}
