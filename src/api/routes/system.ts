import { z } from 'zod';
import { alertTestRequest } from '../../alerts/alerts.ts';
import { rewindRequest } from '../../scheduler/control/requests.ts';
import { tokenFields } from '../../scheduler/control/tokens.ts';
import * as reply from '../replies/replies.ts';
import { status, token } from '../replies/system.ts';
import { bearerToken } from '../request.ts';
import type { Route } from '../route.ts';

export const systemRoutes: Route[] = [
  {
    method: 'get',
    path: '/v1/status',
    role: 'viewer',
    summary: 'Read the state of the instances and the store',
    replies: { 200: status },
    withoutStore: true,
    handle: ({ control }) => control.status(),
  },
  {
    method: 'post',
    path: '/v1/rewind',
    role: 'admin',
    summary: "Resume firing after Redis's clock was ahead",
    body: rewindRequest,
    replies: { 200: reply.rewind },
    handle: ({ control, body, caller }) => control.rewind(body, caller),
  },
  {
    method: 'get',
    path: '/v1/tokens',
    role: 'admin',
    summary: 'List named tokens',
    replies: { 200: reply.page(token) },
    handle: ({ control }) => control.tokens.list(),
  },
  {
    method: 'post',
    path: '/v1/tokens',
    role: 'admin',
    summary: 'Create a token; its secret is shown only here',
    body: tokenFields,
    replies: { 201: token.extend({ token: z.string() }) },
    handle: ({ control, body, caller }) => control.tokens.create(body, caller),
  },
  {
    method: 'delete',
    path: '/v1/tokens/{name}',
    role: 'admin',
    summary: 'Revoke a token',
    replies: { 204: null },
    handle: ({ control, param, caller }) => control.tokens.revoke(param, caller),
  },
  {
    method: 'post',
    path: '/v1/sign-in-links',
    role: 'viewer',
    summary: 'Make a link that signs the caller in to the dashboard, once',
    replies: { 201: z.strictObject({ path: z.string() }) },
    handle: async ({ passes, context }) => ({ path: await passes.link(bearerToken(context)) }),
  },
  {
    method: 'post',
    path: '/v1/alerts/test',
    role: 'operator',
    summary: 'Send a test notice through each channel',
    body: alertTestRequest,
    replies: { 200: reply.page(z.strictObject({ channel: z.string(), error: z.string().optional() })) },
    handle: async ({ alerts, body, caller }) => ({
      items: await alerts.test(body, caller),
      nextCursor: null,
    }),
  },
  {
    method: 'get',
    path: '/v1/alerts/secret',
    role: 'admin',
    summary: 'Read the generated secret that signs notices to webhooks',
    replies: { 200: z.strictObject({ secret: z.string() }) },
    handle: async ({ alerts }) => ({ secret: await alerts.generatedSecret() }),
  },
  {
    method: 'get',
    path: '/metrics',
    role: 'viewer',
    summary: 'Read metrics for Prometheus',
    replies: { 200: z.string() },
    withoutStore: true,
    handle: ({ metrics }) => metrics.response(),
  },
];
