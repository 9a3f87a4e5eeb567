import { type Context, Hono, type MiddlewareHandler } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { LIMITS } from '../model/limits.ts';
import { Refusal } from '../model/refusal.ts';
import { type Caller, requireRole } from '../model/access.ts';
import { digest } from '../model/token-secret.ts';
import { problem, refusalProblem } from './problem.ts';
import { bearerToken, limitBody, readBody, readQuery } from './request.ts';
import { type Route, takesDryRun } from './route.ts';
import { ROUTES } from './routes/index.ts';
import type { Services } from './services.ts';

type Env = { Variables: { caller: Caller } };

export function createApi(services: Services): Hono {
  const { control, log } = services;
  const app = new Hono<Env>();

  async function handle(route: Route, context: Context<Env>): Promise<Response> {
    const { caller } = context.var;
    const body = route.body ? await readBody(context) : {};
    if (body.dryRun !== true) requireRole(caller, route.role);
    context.status(Number(Object.keys(route.replies)[0]) as ContentfulStatusCode);
    const reply = await route.handle({
      ...services,
      context,
      caller,
      param: context.req.param('param') ?? '',
      query: readQuery(context),
      body,
    });
    if (reply instanceof Response) return reply;
    return reply === undefined ? context.body(null) : context.json(reply);
  }

  for (const route of ROUTES) {
    const path = route.path.replace(/\{\w+\}/, ':param');
    app.on(route.method, path, admit(services, route));
    if (route.body) app.on(route.method, path, limitBody(route.bodyLimit ?? LIMITS.requestBody));
    app.on(route.method, path, (context) => handle(route, context));
  }

  // A callback's token is in the query string, which error messages never repeat.
  app.post('/v1/callbacks/:id', limitBody(LIMITS.report), async (context) => {
    const proof = { id: context.req.param('id'), token: context.req.query('token') ?? '' };
    return context.json(await control.report(proof, () => readBody(context)));
  });

  let openApi: Promise<object> | undefined;
  app.get('/openapi.json', async (context) =>
    context.json(await (openApi ??= import('./openapi.ts').then(({ openApiDocument }) => openApiDocument()))),
  );
  app.get('/healthz', (context) => context.json({ status: 'ok' }));
  app.get('/readyz', (context) =>
    control.ready
      ? context.json({ status: 'ready' })
      : problem(503, 'this instance cannot claim occurrences now; its status says why'),
  );

  app.onError((error) => {
    if (error instanceof Refusal) return refusalProblem(error);
    log.error({ stack: error.stack }, `a request failed: ${error.message}`);
    return problem(500, "something went wrong; the instance's log has the details");
  });
  return app as unknown as Hono;
}

export function noSuchRoute({ req }: Context): Response {
  return problem(404, `there is no ${req.method} ${req.path}; /openapi.json lists the routes`);
}

function admit({ authenticate }: Services, route: Route): MiddlewareHandler<Env> {
  return async (context, next) => {
    const caller = await authenticate(digest(bearerToken(context)), route.withoutStore);
    if (!takesDryRun(route)) requireRole(caller, route.role);
    context.set('caller', caller);
    await next();
  };
}
