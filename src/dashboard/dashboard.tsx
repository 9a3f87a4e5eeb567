import { type Context, Hono } from 'hono';
import { getCookie } from 'hono/cookie';
import { csrf } from 'hono/csrf';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { STATUS_OF } from '../api/problem.ts';
import { limitBody, readQuery } from '../api/request.ts';
import type { Services } from '../api/services.ts';
import { LIMITS } from '../model/limits.ts';
import { Refusal } from '../model/refusal.ts';
import { permits, requireRole } from '../model/access.ts';
import { timezoneField } from '../scheduler/timing-fields.ts';
import { addAssets } from './assets.ts';
import { type Page, PAGES } from './routes.ts';
import { ErrorPage, type Markup } from './parts/layout.tsx';
import { baseOf, pathOf } from './base.ts';
import { type PageRequest, readForm, withQuery } from './page-request.ts';
import { SessionEndedPage } from './sign-in/pages.tsx';
import { addSignIn, SIGN_IN_PATHS } from './sign-in/routes.tsx';
import { callerOf } from './sign-in/session.ts';

const SELF = ["'self'"];
const GUARDS = [
  secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: SELF,
      baseUri: SELF,
      formAction: SELF,
      frameAncestors: ["'none'"],
      objectSrc: ["'none'"],
    },
    // With `no-referrer`, browsers would send a form's Origin as "null", which fails the CSRF check.
    referrerPolicy: 'same-origin',
    // HSTS covers the whole host name, so it is left to the name's owner.
    strictTransportSecurity: false,
  }),
  csrf(),
  limitBody(LIMITS.requestBody),
];

export function createDashboard(services: Services): Hono {
  const app = new Hono();
  // Guards are added path by path, so that they never apply to the routes of an app that mounts the dashboard.
  for (const path of new Set([...SIGN_IN_PATHS, ...PAGES.map(([, own]) => own)])) app.use(path, ...GUARDS);
  addAssets(app);
  addSignIn(app, services);
  for (const page of PAGES) app.on(page[0], page[1], (context) => serve(page, context, services));

  app.onError((error, context) => {
    const expected = error instanceof Refusal || error instanceof HTTPException;
    if (!expected) services.log.error({ stack: error.stack }, `a page failed: ${error.message}`);
    const status =
      error instanceof Refusal ? STATUS_OF[error.kind] : error instanceof HTTPException ? error.status : 500;
    const message = expected
      ? error.message || 'this form was not sent from the dashboard'
      : "something went wrong; the instance's log has the details";
    return context.html(
      <ErrorPage base={baseOf(context, services)} status={status} message={message} />,
      status as ContentfulStatusCode,
    );
  });
  return app;
}

async function serve(
  [method, , role, render, renderRefused]: Page,
  context: Context,
  services: Services,
): Promise<Response> {
  const base = baseOf(context, services);
  const goTo = (path: string): Response => context.redirect(base + path, 303);
  const caller = await callerOf(context, services);
  context.header('cache-control', 'no-store');
  const form = method === 'post' ? await readForm(context) : {};
  if (!caller && method === 'get') return goTo(withQuery('sign-in', { next: pathOf(context) }));
  if (!caller)
    return context.html(<SessionEndedPage base={base} action={pathOf(context)} form={form} />, 401);
  requireRole(caller, role);
  const request: PageRequest = {
    ...services,
    context,
    caller,
    base,
    goTo,
    zone: timezoneField.safeParse(getCookie(context, 'cronce-zone')).data ?? 'UTC',
    now: services.control.store.clock.now(),
    param: context.req.param('param') ?? '',
    query: trimmed(readQuery(context)),
    form,
    may: (needed) => permits(caller.role, needed),
  };
  let page: Markup | Response;
  try {
    page = await render(request);
  } catch (error) {
    if (!(error instanceof Refusal) || !renderRefused) throw error;
    context.status(STATUS_OF[error.kind] as ContentfulStatusCode);
    page = await renderRefused({ ...request, refusal: error });
  }
  return page instanceof Response ? page : context.html(page);
}

/** Trims each value, because a pasted name often comes with a space. */
function trimmed(query: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(query).flatMap(([name, text]) => (text.trim() ? [[name, text.trim()]] : [])),
  );
}
