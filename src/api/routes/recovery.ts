import { z } from 'zod';
import { check } from '../../model/check.ts';
import { word } from '../../model/fields.ts';
import {
  ackAllRequest,
  ackRequest,
  auditQuery,
  catchUpRequest,
  pageQuery,
} from '../../scheduler/control/requests.ts';
import { auditDownload } from '../csv.ts';
import * as recovery from '../replies/recovery.ts';
import * as reply from '../replies/replies.ts';
import type { Route } from '../route.ts';

const formatField = z.object({
  format: word(['json', 'csv']).optional().describe('csv gives every page, as one file'),
});

export const recoveryRoutes: Route[] = [
  {
    method: 'get',
    path: '/v1/occurrences/{id}/stretch',
    role: 'viewer',
    summary: 'List the occurrences that a stretch stands for, oldest first',
    query: pageQuery,
    replies: { 200: reply.page(recovery.stretchItem) },
    handle: ({ control, param, query }) => control.occurrences.stretch(param, query),
  },
  {
    method: 'post',
    path: '/v1/occurrences/{id}/ack',
    role: 'operator',
    summary: 'Resolve one occurrence without running it',
    body: ackRequest,
    replies: { 200: reply.occurrence },
    handle: ({ control, param, body, caller }) => control.occurrences.ack(param, body, caller),
  },
  {
    method: 'post',
    path: '/v1/ack',
    role: 'operator',
    summary: 'Resolve all the occurrences that match, without running them',
    body: ackAllRequest,
    replies: { 200: z.strictObject({ count: z.int(), seen: reply.instant }) },
    handle: ({ control, body, caller }) => control.occurrences.ackAll(body, caller),
  },
  {
    method: 'post',
    path: '/v1/catch-up',
    role: 'operator',
    summary: 'Run each unresolved occurrence that provably had no effect',
    body: catchUpRequest,
    replies: { 200: recovery.plan },
    handle: ({ control, body, caller }) => control.catchUps.start(body, caller),
  },
  {
    method: 'get',
    path: '/v1/catch-ups',
    role: 'viewer',
    summary: 'List catch-ups, newest first',
    query: pageQuery,
    replies: { 200: reply.page(recovery.catchUp) },
    handle: ({ control, query }) => control.catchUps.list(query),
  },
  {
    method: 'get',
    path: '/v1/catch-ups/{id}',
    role: 'viewer',
    summary: 'Read how far a catch-up has got',
    replies: { 200: recovery.catchUp },
    handle: ({ control, param }) => control.catchUps.get(param),
  },
  {
    method: 'post',
    path: '/v1/catch-ups/{id}/stop',
    role: 'operator',
    summary: 'Stop a catch-up; runs that have started are left to finish',
    replies: { 200: recovery.catchUp },
    handle: ({ control, param, caller }) => control.catchUps.stop(param, caller),
  },
  {
    method: 'get',
    path: '/v1/audit',
    role: 'viewer',
    summary: 'List who did what, newest first',
    query: auditQuery.extend(formatField.shape),
    replies: { 200: reply.page(recovery.auditEntry) },
    handle: ({ control, query: { format, ...query } }) =>
      check(formatField, { format }).format === 'csv'
        ? auditDownload((page) => control.audit({ ...query, ...page }))
        : control.audit(query),
  },
];
