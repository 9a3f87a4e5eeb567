import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { isFields } from '../model/is-fields.ts';
import { messageOf, Refusal } from '../model/refusal.ts';
import { problem } from './problem.ts';

/** Empty parameters count as absent, and a repeated one as a list. */
export function readQuery(context: Context): Record<string, string> {
  const entries = Object.entries(context.req.queries()).map(
    ([name, values = []]) => [name, values.filter(Boolean).join(',')] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** Reads the body as JSON whatever its content type, since `curl -d` labels everything as a form. */
export async function readBody(context: Context): Promise<Record<string, unknown>> {
  const bytes = await context.req.arrayBuffer();
  let body: unknown;
  try {
    body = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes).trim() || '{}');
  } catch (error) {
    throw new Refusal('invalid', `the body is not JSON in UTF-8: ${messageOf(error)}`);
  }
  if (!isFields(body)) throw new Refusal('invalid', 'the body must be a JSON object');
  return body;
}

export function bearerToken({ req }: Context): string {
  const token = /^Bearer +(\S+)$/i.exec(req.header('authorization') ?? '')?.[1];
  if (!token) throw new Refusal('unauthorized', 'send a token, as "Authorization: Bearer TOKEN"');
  return token;
}

export function limitBody(maxSize: number): MiddlewareHandler {
  const onError = (): Response =>
    problem(
      413,
      `the body may have at most ${maxSize < 2 ** 20 ? `${maxSize / 2 ** 10} KB` : `${maxSize / 2 ** 20} MB`}`,
    );
  const limitStream = bodyLimit({ maxSize, onError });
  return async (context, next) => {
    // Refuse by Content-Length before opening the body. Node can then drain the body and keep the connection.
    const length = context.req.header('content-length');
    if (length === undefined) return limitStream(context, next);
    return Number(length) > maxSize ? onError() : next();
  };
}
