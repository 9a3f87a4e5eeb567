import type { Context } from 'hono';
import { z } from 'zod';
import type { Caller, Role } from '../model/access.ts';
import type { Services } from './services.ts';

export interface Call extends Services {
  context: Context;
  caller: Caller;
  /** The one parameter in the path. */
  param: string;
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
  /** The largest body in bytes, if not `LIMITS.requestBody`. */
  bodyLimit?: number;
  /** While Redis is unreachable, the route accepts a token that was recently valid. */
  withoutStore?: boolean;
  headers?: Record<string, string>;
  /** By status. The first is the usual one. A string is sent as plain text. */
  replies: Record<number, z.ZodType | null>;
  handle: (call: Call) => Promise<unknown> | object;
}

/** Any role may make a dry run. */
export function takesDryRun({ body }: Pick<Route, 'body'>): boolean {
  return body instanceof z.ZodObject && 'dryRun' in body.shape;
}
