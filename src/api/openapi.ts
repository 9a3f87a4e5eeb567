import { STATUS_CODES } from 'node:http';
import { OpenApiGeneratorV31, type RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { VERSION } from '../process/version.ts';
import { reportRequest } from '../scheduler/control/callbacks.ts';
import { problem, report } from './replies/replies.ts';
import { type Route, takesDryRun } from './route.ts';
import { ROUTES } from './routes/index.ts';

const CALLBACK: Omit<Route, 'handle'> = {
  method: 'post',
  path: '/v1/callbacks/{id}',
  role: 'viewer',
  summary: 'Report on an occurrence that finishes later',
  query: z.object({ token: z.string() }),
  body: reportRequest,
  replies: { 200: report },
};

export function openApiDocument(): object {
  const generator = new OpenApiGeneratorV31([
    {
      type: 'component',
      componentType: 'securitySchemes',
      name: 'token',
      component: { type: 'http', scheme: 'bearer' },
    },
    ...ROUTES.map((route) => ({ type: 'route' as const, route: describe(route) })),
    {
      type: 'route',
      route: {
        ...describe(CALLBACK),
        description: 'Needs only the URL from the header Cronce-Callback.',
        security: [],
      },
    },
  ]);
  return generator.generateDocument({
    openapi: '3.1.0',
    info: { title: 'cronce', version: VERSION },
    security: [{ token: [] }],
  });
}

function describe({
  method,
  path,
  role,
  summary,
  query,
  body,
  headers,
  replies,
}: Omit<Route, 'handle'>): RouteConfig {
  const parameter = /\{(\w+)\}/.exec(path)?.[1];
  const headerFields = Object.entries(headers ?? {}).map(
    ([name, meaning]) => [name, z.string().optional().describe(meaning)] as const,
  );
  const responses = Object.entries(replies).map(([status, schema]) => [
    status,
    {
      description: STATUS_CODES[status],
      content: schema
        ? { [schema instanceof z.ZodString ? 'text/plain' : 'application/json']: { schema } }
        : undefined,
    },
  ]);
  return {
    method,
    path,
    summary,
    description: `Needs the role ${role}${takesDryRun({ body }) ? ', or any role for a dry run' : ''}.`,
    request: {
      params: parameter ? z.object({ [parameter]: z.string() }) : undefined,
      query,
      headers: z.object(Object.fromEntries(headerFields)),
      body: body && { content: { 'application/json': { schema: body } } },
    },
    responses: {
      ...Object.fromEntries(responses),
      default: {
        description: 'A problem, as in RFC 9457',
        content: { 'application/problem+json': { schema: problem } },
      },
    },
  };
}
