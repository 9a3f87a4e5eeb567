import type { Context } from 'hono';
import { basePath } from 'hono/route';
import type { Services } from '../api/services.ts';

/**
 * The path at which a browser finds the dashboard, ending in a slash. That is where it is mounted, by Hono or by another
 * framework. At the root it is the public URL's path, which a proxy may have taken off.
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

/** As the browser sees it, which behind a proxy may not be as this process does. */
export function publicOriginOf({ req }: Context, { publicUrl }: Pick<Services, 'publicUrl'>): string {
  const { protocol, host } = new URL(req.url);
  const forwarded = (name: string): string | undefined =>
    req.header(`x-forwarded-${name}`)?.split(',')[0]!.trim();
  return publicUrl?.origin ?? `${forwarded('proto') ?? protocol.slice(0, -1)}://${forwarded('host') ?? host}`;
}
