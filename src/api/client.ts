import { randomUUID } from 'node:crypto';
import type { Handlers } from '../actions/handler/types.ts';
import type { ChannelTest } from '../alerts/alerts.ts';
import type { Page } from '../model/page.ts';
import { type FieldError, messageOf, Refusal, type RefusalKind } from '../model/refusal.ts';
import { type AnyHandlers, type Condition, type Operations, withSource } from './operations.ts';
import { STATUS_OF } from './problem.ts';

export interface ClientOptions {
  /** Where the API is, with the path that it is mounted at, if any. */
  url: string;
  token: string;
}

export interface Client<Known extends Handlers = AnyHandlers> extends Operations<Known> {
  testAlerts(request?: { schedule?: string }): Promise<Page<ChannelTest>>;
  alertSecret(): Promise<{ secret: string }>;
  /** A URL that signs this token's holder in to the dashboard, once. */
  signInLink(): Promise<string>;
}

interface Sending {
  query?: object;
  body?: object;
  headers?: Record<string, string>;
}

/** A client of a remote cronce. It never repeats a request. */
export function createClient<Known extends Handlers = AnyHandlers>(options: ClientOptions): Client<Known> {
  const send = sender(options);
  const schedule = (name: string): string => `schedules/${encodeURIComponent(name)}`;
  const limit = (name: string): string => `limits/${encodeURIComponent(name)}`;
  const occurrence = (id: string): string => `occurrences/${encodeURIComponent(id)}`;
  const calendar = (name: string): string => `calendars/${encodeURIComponent(name)}`;
  const tag = (name: string): string => `tags/${encodeURIComponent(name)}`;
  const catchUp = (id: string): string => `catch-ups/${encodeURIComponent(id)}`;
  return {
    put: (given, condition) =>
      send('PUT', schedule(given.name), {
        body: withSource(given, condition),
        headers: headersFor(condition),
      }),
    apply: (body) => send('POST', 'apply', { body }),
    get: (name) => send('GET', schedule(name)),
    list: (query) => send('GET', 'schedules', { query }),
    remove: (name, condition) => send('DELETE', schedule(name), { headers: headersFor(condition) }),
    pause: (name, body) => send('POST', `${schedule(name)}/pause`, { body }),
    resume: (name, body) => send('POST', `${schedule(name)}/resume`, { body }),
    pauseTag: (name, body) => send('POST', `${tag(name)}/pause`, { body }),
    resumeTag: (name, body) => send('POST', `${tag(name)}/resume`, { body }),
    changes: (name, query) => send('GET', `${schedule(name)}/changes`, { query }),
    upcoming: (query) => send('GET', 'upcoming', { query }),
    // Always send a key, because fetch, or a proxy on the way, may repeat a POST.
    run: (name, { idempotencyKey = randomUUID(), ...body } = {}) =>
      send('POST', `${schedule(name)}/run`, { body, headers: { 'idempotency-key': idempotencyKey } }),
    history: (query) => send('GET', 'occurrences', { query }),
    occurrence: (id) => send('GET', occurrence(id)),
    reruns: (id) => send('GET', `${occurrence(id)}/reruns`),
    cancel: (id) => send('POST', `${occurrence(id)}/cancel`),
    note: (id, note) => send('POST', `${occurrence(id)}/note`, { body: { note } }),
    stretch: (id, query) => send('GET', `${occurrence(id)}/stretch`, { query }),
    ack: (id, body) => send('POST', `${occurrence(id)}/ack`, { body }),
    ackAll: (body) => send('POST', 'ack', { body }),
    catchUp: (body) => send('POST', 'catch-up', { body }),
    catchUps: (query) => send('GET', 'catch-ups', { query }),
    catchUpProgress: (id) => send('GET', catchUp(id)),
    stopCatchUp: (id) => send('POST', `${catchUp(id)}/stop`),
    audit: (query) => send('GET', 'audit', { query }),
    waiting: (query) => send('GET', 'waiting', { query }),
    limits: (query) => send('GET', 'limits', { query }),
    limit: (name) => send('GET', limit(name)),
    putLimit: (name, body) => send('PUT', limit(name), { body }),
    removeLimit: (name) => send('DELETE', limit(name)),
    calendars: (query) => send('GET', 'calendars', { query }),
    calendar: (name) => send('GET', calendar(name)),
    putCalendar: (name, body) => send('PUT', calendar(name), { body }),
    removeCalendar: (name) => send('DELETE', calendar(name)),
    preview: (body) => send('POST', 'preview', { body }),
    status: () => send('GET', 'status'),
    rewind: (body) => send('POST', 'rewind', { body }),
    testAlerts: (body) => send('POST', 'alerts/test', { body }),
    alertSecret: () => send('GET', 'alerts/secret'),
    signInLink: async () =>
      `${options.url.replace(/\/+$/, '')}/${(await send<{ path: string }>('POST', 'sign-in-links')).path}`,
    tokens: () => send('GET', 'tokens'),
    createToken: (body) => send('POST', 'tokens', { body }),
    revokeToken: (name) => send('DELETE', `tokens/${encodeURIComponent(name)}`),
  };
}

function headersFor({ ifRevision }: Condition = {}): Record<string, string> {
  if (ifRevision === undefined) return {};
  return ifRevision === null ? { 'if-none-match': '*' } : { 'if-match': `"${ifRevision}"` };
}

function sender({
  url,
  token,
}: ClientOptions): <Reply>(method: string, path: string, sending?: Sending) => Promise<Reply> {
  const base = URL.parse(`${url.replace(/\/+$/, '')}/v1/`);
  if (!base?.protocol.startsWith('http'))
    throw new Refusal('invalid', `"${url}" is not a URL that starts with http:// or https://`);

  return async <Reply>(
    method: string,
    path: string,
    { query = {}, body, headers }: Sending = {},
  ): Promise<Reply> => {
    const target = new URL(path, base);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined && value !== null)
        target.searchParams.set(name, (value as Date).toJSON?.() ?? String(value));
    let response: Response;
    let text: string;
    try {
      response = await fetch(target, {
        method,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
        body: body && JSON.stringify(body),
        redirect: 'error',
      });
      text = await response.text();
    } catch (error) {
      throw new Refusal(
        'unavailable',
        `no answer from cronce at ${base.origin} (${messageOf((error as Error).cause ?? error)})`,
      );
    }
    const { status } = response;
    if (status === 204) return undefined as Reply;
    if (!response.headers.get('content-type')?.includes('json')) {
      throw new Refusal('unavailable', `${base.origin} answered ${status}, and not as cronce does`);
    }
    const reply = JSON.parse(text) as Reply & { detail?: string; errors?: FieldError[] };
    if (response.ok) return reply;
    const kind = Object.keys(STATUS_OF).find((key) => STATUS_OF[key as RefusalKind] === status) as
      RefusalKind | undefined;
    throw new Refusal(
      kind ?? 'unavailable',
      reply.detail ?? `${base.origin} answered ${status}`,
      reply.errors,
    );
  };
}
