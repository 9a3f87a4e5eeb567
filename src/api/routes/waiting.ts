import { limitFields } from '../../model/limit.ts';
import { pageQuery, sourceOption } from '../../scheduler/control/requests.ts';
import * as reply from '../replies/replies.ts';
import type { Route } from '../route.ts';

export const waitingRoutes: Route[] = [
  {
    method: 'get',
    path: '/v1/waiting',
    role: 'viewer',
    summary: 'List the occurrences that are due and wait for something, oldest first',
    query: pageQuery,
    replies: { 200: reply.page(reply.waiting) },
    handle: ({ control, query }) => control.occurrences.waiting(query),
  },
  {
    method: 'get',
    path: '/v1/limits',
    role: 'viewer',
    summary: 'List limits',
    query: pageQuery,
    replies: { 200: reply.page(reply.limit) },
    handle: ({ control, query }) => control.limits.list(query),
  },
  {
    method: 'get',
    path: '/v1/limits/{name}',
    role: 'viewer',
    summary: 'Read a limit',
    replies: { 200: reply.limit },
    handle: ({ control, param }) => control.limits.get(param),
  },
  {
    method: 'put',
    path: '/v1/limits/{name}',
    role: 'editor',
    summary: 'Define or change a limit',
    body: limitFields.extend(sourceOption.shape),
    replies: { 200: reply.limit, 201: reply.limit },
    async handle({ control, context, param, body, caller }): Promise<object> {
      const { created, limit } = await control.limits.put(param, body, caller);
      if (created) context.status(201);
      return limit;
    },
  },
  {
    method: 'delete',
    path: '/v1/limits/{name}',
    role: 'editor',
    summary: 'Delete a limit that no schedule names',
    replies: { 204: null },
    handle: ({ control, param, caller }) => control.limits.remove(param, caller),
  },
];
