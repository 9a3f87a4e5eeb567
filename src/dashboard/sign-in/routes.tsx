import type { Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { STATUS_OF } from '../../api/problem.ts';
import type { Services } from '../../api/services.ts';
import { Refusal } from '../../model/refusal.ts';
import { baseOf } from '../base.ts';
import { readForm } from '../page-request.ts';
import { ProviderFlow } from './provider-flow.ts';
import { SignInPage } from './pages.tsx';
import { callerOf, endSession, goOn, keepSession } from './session.ts';

export const SIGN_IN_PATHS = ['/sign-in', '/sign-in/oidc', '/sign-in/callback', '/sign-out'];

/** The ways in: a token, a link that the CLI printed, and OpenID Connect. */
export function addSignIn(app: Hono, services: Services): void {
  const { oidc, passes } = services;
  const page = (context: Context, next?: string, error?: string): Response | Promise<Response> =>
    context.html(
      <SignInPage base={baseOf(context, services)} next={next} error={error} issuer={oidc?.issuer} />,
    );

  /** A refusal is shown on the sign-in page, so that the person can try again. */
  async function orRefuse(
    context: Context,
    next: string | undefined,
    step: () => Promise<Response>,
  ): Promise<Response> {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      context.status(STATUS_OF[error.kind] as ContentfulStatusCode);
      return page(context, next, error.message);
    }
  }

  const signIn = (
    context: Context,
    proof: { token: string } | { code: string },
    next?: string,
  ): Promise<Response> =>
    orRefuse(context, next, async () => {
      const session = await passes.signIn(proof).catch(async (error: unknown) => {
        // A link works only once. If the browser is already signed in, opening the link again is not an error.
        if ('token' in proof || !(await callerOf(context, services))) throw error;
      });
      if (session) keepSession(context, services, session);
      return goOn(context, services, next);
    });

  app.get('/sign-in', (context) => {
    const { code, next } = context.req.query();
    return code ? signIn(context, { code }) : page(context, next);
  });
  app.post('/sign-in', async (context) => {
    const { token = '', next } = await readForm(context);
    return signIn(context, { token: token.trim() }, next);
  });
  app.post('/sign-out', async (context) => {
    await endSession(context, services);
    return goOn(context, services, 'sign-in');
  });

  if (!oidc) return;
  const flow = new ProviderFlow(services, oidc);
  app.get('/sign-in/oidc', (context) =>
    orRefuse(context, context.req.query('next'), () => flow.begin(context)),
  );
  app.get('/sign-in/callback', (context) => orRefuse(context, undefined, () => flow.finish(context)));
}
