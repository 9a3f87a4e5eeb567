import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import type { Session } from '../../api/passes.ts';
import type { Services } from '../../api/services.ts';
import type { Caller } from '../../model/access.ts';
import { SECOND } from '../../model/duration.ts';
import { baseOf } from '../base.ts';

/** All the ports of a host share their cookies, so the cookie's name includes the store's id. */
function cookieName({ control }: Services): string {
  return `cronce-${control.store.id!.slice(0, 8)}`;
}

/** SameSite is Lax, so that links in alerts and the provider's redirect work. Forms are guarded by their Origin. */
export function cookieOptions(context: Context, services: Services, lifetime: number): CookieOptions {
  const { req } = context;
  const from = [req.url, req.header('x-forwarded-proto'), req.header('origin')];
  const isPublicHost = services.publicUrl?.host === req.header('host');
  return {
    path: baseOf(context, services),
    httpOnly: true,
    sameSite: 'Lax',
    secure: [...from, isPublicHost ? services.publicUrl?.href : ''].some((each) => each?.startsWith('https')),
    maxAge: lifetime / SECOND,
  };
}

export async function callerOf(context: Context, services: Services): Promise<Caller | undefined> {
  const session = getCookie(context, cookieName(services));
  return session === undefined ? undefined : services.passes.callerOf(session);
}

export function keepSession(
  context: Context,
  services: Services,
  session: Session,
  options?: CookieOptions,
): void {
  const usual = cookieOptions(context, services, session.lifetime);
  setCookie(context, cookieName(services), session.secret, { ...usual, ...options });
}

export async function endSession(context: Context, services: Services): Promise<void> {
  const session = deleteCookie(context, cookieName(services), { path: baseOf(context, services) });
  if (session) await services.passes.signOut(session);
}

/** Redirects to `next` only if it is a page of this dashboard, and otherwise to the overview. */
export function goOn(context: Context, services: Services, next = ''): Response {
  return context.redirect(baseOf(context, services) + (/^[\w?][\x21-\x7e]*$/.test(next) ? next : ''), 303);
}
