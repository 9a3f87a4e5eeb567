import type { Context } from 'hono';
import { basePath } from 'hono/route';
import type { Services } from '../api/services.ts';

/**
 * The path at which a browser finds the dashboard, ending in a slash. It is the path at which Hono or another
 * framework mounts the dashboard. If that is the root, it is the public URL's path, which a proxy may have
 * stripped.
 */
export function baseOf(context: Context, { publicUrl }: Pick<Services, 'publicUrl'>): string {
  const { mountPath = '' } = (context.env ?? {}) as { mountPath?: string };
  const mounted = `${mountPath}${basePath(context)}`.replace(/\/?$/, '/');
  return mounted === '/' ? (publicUrl?.pathname ?? '/') : mounted;
}

/** The request's path and query, relative to the base. */
export function pathOf(context: Context): string {
  const { pathname, search } = new URL(context.req.url);
  return pathname.slice(basePath(context).length).replace(/^\//, '') + search;
}

/** The origin that the browser sees. Behind a proxy, it may differ from the origin that this process sees. */
export function publicOriginOf({ req }: Context, { publicUrl }: Pick<Services, 'publicUrl'>): string {
  const { protocol, host } = new URL(req.url);
  const forwarded = (name: string): string | undefined =>
    req.header(`x-forwarded-${name}`)?.split(',')[0]!.trim();
  return publicUrl?.origin ?? `${forwarded('proto') ?? protocol.slice(0, -1)}://${forwarded('host') ?? host}`;
}
