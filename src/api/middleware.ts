import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';

/** A handler for Node's own server, and for Express, Fastify and NestJS. It answers every request that it is given. */
export type Middleware = (request: IncomingMessage, response: ServerResponse) => void;

/** The fields that those frameworks add to a request. They also remove cronce's mount path from `url`. */
interface FrameworkRequest extends IncomingMessage {
  originalUrl?: string;
  body?: unknown;
  /** Hono's adapter reads this in place of the stream. */
  rawBody?: Buffer;
}

export function middlewareFor(app: Hono): Middleware {
  const answer = getRequestListener(
    (request, { incoming }) => app.fetch(request, { mountPath: mountPathOf(incoming as FrameworkRequest) }),
    // Leave the host application's global Request and Response alone.
    { overrideGlobalObjects: false },
  );
  return (request: FrameworkRequest, response) => {
    if (request.readableEnded) request.rawBody ??= bytesOf(request);
    void answer(request, response);
  };
}

function mountPathOf({ url = '', originalUrl = url }: FrameworkRequest): string {
  const [whole, own] = [originalUrl, url].map((each) => each.split('?')[0]!.replace(/\/$/, '')) as [
    string,
    string,
  ];
  return whole.slice(0, whole.length - own.length);
}

/** Writes a body out again after a parser, such as `express.json()`, has read it. */
function bytesOf({ body = '', headers }: FrameworkRequest): Buffer {
  if (typeof body === 'string' || body instanceof Uint8Array) return Buffer.from(body);
  const isForm = headers['content-type']?.includes('x-www-form-urlencoded');
  return Buffer.from(
    isForm ? new URLSearchParams(body as Record<string, string>).toString() : JSON.stringify(body),
  );
}
