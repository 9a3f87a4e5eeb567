import type { Context } from 'hono';
import type { z } from 'zod';
import { messageOf, Refusal } from '../model/refusal.ts';
import type { Caller, Role } from '../model/token.ts';
import type { Author } from '../scheduler/control/apply.ts';

import type { Services } from './services.ts';

export interface Call extends Services {
  context: Context;
  caller: Caller;
  author: Author;
  /** The one parameter in the path. */
  target: string;
  query: Record<string, string>;
  body: Record<string, unknown>;
}

/** One operation. Its schemas are those that `Control` checks input with, and they generate the OpenAPI document. */
export interface Route {
  method: 'get' | 'put' | 'post' | 'delete';
  path: string;
  role: Role;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The most bytes of body, if not the usual. */
  bodyLimit?: number;
  headers?: Record<string, string>;
  /** By status. The first is the usual one. A string is sent as plain text. */
  replies: Record<number, z.ZodType | null>;
  handle: (call: Call) => Promise<unknown> | object;
}

/** Empty parameters count as absent, and a repeated one as a list. */
export function readQuery(context: Context): Record<string, string> {
  const entries = Object.entries(context.req.queries()).map(
    ([name, values]) => [name, values.filter(Boolean).join(',')] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** JSON whatever the content type says, since `curl -d` calls everything a form. */
export async function readBody(context: Context): Promise<Record<string, unknown>> {
  const bytes = await context.req.arrayBuffer();
  let body: unknown;
  try {
    body = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes).trim() || '{}');
  } catch (error) {
    throw new Refusal('invalid', `the body is not JSON in UTF-8: ${messageOf(error)}`);
  }
  if (typeof body !== 'object' || body === null || Array.isArray(body))
    throw new Refusal('invalid', 'the body must be a JSON object');
  return body as Record<string, unknown>;
}

export function bearerToken({ req }: Context): string {
  const token = /^Bearer +(\S+)$/i.exec(req.header('authorization') ?? '')?.[1];
  if (!token) throw new Refusal('unauthorized', 'send a token, as "Authorization: Bearer TOKEN"');
  return token;
}
