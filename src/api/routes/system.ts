import { z } from 'zod';
import { previewQuery, tokenRequest } from '../../scheduler/control/requests.ts';
import * as reply from '../replies.ts';
import type { Route } from '../route.ts';

export const systemRoutes: Route[] = [
  {
    method: 'get',
    path: '/v1/preview',
    role: 'viewer',
    summary: 'Say what a cron expression means, and its next times',
    query: previewQuery,
    replies: { 200: reply.preview },
    handle: ({ control, query }) => control.preview(query),
  },
  {
    method: 'get',
    path: '/v1/status',
    role: 'viewer',
    summary: 'Read the state of the instances and the store',
    replies: { 200: reply.status },
    handle: ({ control }) => control.status(),
  },
  {
    method: 'get',
    path: '/v1/tokens',
    role: 'admin',
    summary: 'List named tokens',
    replies: { 200: reply.page(reply.token) },
    handle: async ({ tokens }) => ({ items: await tokens.list(), nextCursor: null }),
  },
  {
    method: 'post',
    path: '/v1/tokens',
    role: 'admin',
    summary: 'Create a token; its secret is shown only here',
    body: tokenRequest,
    replies: { 201: reply.token.extend({ token: z.string() }) },
    handle: ({ tokens, body, caller }) => tokens.create(body, caller.name),
  },
  {
    method: 'delete',
    path: '/v1/tokens/{name}',
    role: 'admin',
    summary: 'Revoke a token',
    replies: { 204: null },
    handle: ({ tokens, target }) => tokens.revoke(target),
  },
];
