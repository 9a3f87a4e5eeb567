import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Logger } from 'pino';
import { LIMITS } from '../model/limits.ts';
import { Refusal } from '../model/refusal.ts';
import { type Caller, permits, type Role } from '../model/token.ts';
import type { Control } from '../scheduler/control/control.ts';
import { problem, refusalProblem } from './problem.ts';
import { readBody, readQuery, type Route } from './route.ts';
import { ROUTES } from './routes/index.ts';
import { Tokens } from './tokens.ts';

export interface ApiOptions {
  /** An admin's token. There is no way to run without one. */
  token: string;
  /** Whether `command` actions may be registered through the API, which gives its admins a shell. */
  allowCommands?: boolean;
}

type Env = { Variables: { caller: Caller } };

const NO_COMMANDS = 'this instance takes commands over the API only with --allow-commands';

export function createApi(control: Control, options: ApiOptions, log: Logger): Hono {
  const tokens = new Tokens(control.store, options.token);
  const noCommands = options.allowCommands ? undefined : NO_COMMANDS;
  const app = new Hono<Env>();

  async function handle(route: Route, context: Context<Env>): Promise<Response> {
    const { caller } = context.var;
    context.status(Number(Object.keys(route.replies)[0]) as ContentfulStatusCode);
    const reply = await route.handle({
      context,
      control,
      tokens,
      caller,
      author: { by: caller.name, noCommands },
      target: context.req.param('target') ?? '',
      query: readQuery(context),
      body: route.body ? await readBody(context) : {},
    });
    return reply === undefined ? context.body(null) : context.json(reply);
  }

  for (const route of ROUTES) {
    const path = route.path.replace(/\{\w+\}/, ':target');
    app.on(route.method, path, requireRole(tokens, route.role));
    if (route.body) app.on(route.method, path, limitBody(route.bodyLimit ?? LIMITS.requestBody));
    app.on(route.method, path, (context) => handle(route, context));
  }

  let openApi: Promise<object> | undefined;
  app.get('/openapi.json', async (context) =>
    context.json(await (openApi ??= import('./openapi.ts').then(({ openApiDocument }) => openApiDocument()))),
  );
  app.get('/healthz', (context) => context.json({ status: 'ok' }));
  app.get('/readyz', (context) =>
    control.ready
      ? context.json({ status: 'ready' })
      : problem(503, 'this instance cannot claim occurrences now; its log says why'),
  );

  app.notFound(({ req }) =>
    problem(404, `there is no ${req.method} ${req.path}; /openapi.json lists the routes`),
  );
  app.onError((error) => {
    if (error instanceof Refusal) return refusalProblem(error);
    log.error({ stack: error.stack }, `a request failed: ${error.message}`);
    return problem(500, "something went wrong; the instance's log has the details");
  });
  return app as unknown as Hono;
}

function requireRole(tokens: Tokens, role: Role): MiddlewareHandler<Env> {
  return async (context, next) => {
    const secret = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
    if (!secret) throw new Refusal('unauthorized', 'send a token, as "Authorization: Bearer TOKEN"');
    const caller = await tokens.identify(secret);
    if (!caller) throw new Refusal('unauthorized', 'this token is not known, or was revoked');
    if (!permits(caller.role, role))
      throw new Refusal('forbidden', `this needs the role ${role}, and "${caller.name}" has ${caller.role}`);
    context.set('caller', caller);
    await next();
  };
}

function limitBody(maxSize: number): MiddlewareHandler {
  const onError = (): Response => problem(413, `the body may have at most ${maxSize / 1024 / 1024} MB`);
  const limitStream = bodyLimit({ maxSize, onError });
  return async (context, next) => {
    // A body that is refused unopened can be drained, so that its connection stays good.
    const length = context.req.header('content-length');
    if (length === undefined) return limitStream(context, next);
    return Number(length) > maxSize ? onError() : next();
  };
}
