import { noteRequest, occurrenceQuery, runRequest } from '../../scheduler/control/requests.ts';
import * as reply from '../replies/replies.ts';
import type { Route } from '../route.ts';

export const occurrenceRoutes: Route[] = [
  {
    method: 'post',
    path: '/v1/schedules/{name}/run',
    role: 'operator',
    summary: 'Run a schedule once, now',
    body: runRequest,
    headers: { 'Idempotency-Key': 'Requests with the same key start only one run' },
    replies: { 202: reply.occurrence },
    handle: ({ control, context, param, body, caller }) =>
      control.occurrences.run(param, body, caller, context.req.header('idempotency-key') || undefined),
  },
  {
    method: 'get',
    path: '/v1/occurrences',
    role: 'viewer',
    summary: 'List occurrences, newest first',
    query: occurrenceQuery,
    replies: { 200: reply.page(reply.occurrence) },
    handle: ({ control, query }) => control.occurrences.list(query),
  },
  {
    method: 'get',
    path: '/v1/occurrences/{id}',
    role: 'viewer',
    summary: 'Read an occurrence with its output',
    replies: { 200: reply.occurrence },
    handle: ({ control, param }) => control.occurrences.get(param),
  },
  {
    method: 'get',
    path: '/v1/occurrences/{id}/reruns',
    role: 'viewer',
    summary:
      'List the manual runs that stood in for an occurrence, oldest first, with advice on running it again',
    replies: { 200: reply.reruns },
    handle: ({ control, param }) => control.occurrences.reruns(param),
  },
  {
    method: 'post',
    path: '/v1/occurrences/{id}/cancel',
    role: 'operator',
    summary: 'Stop an occurrence, wherever it runs',
    replies: { 202: reply.occurrence },
    handle: ({ control, param, caller }) => control.occurrences.cancel(param, caller),
  },
  {
    method: 'post',
    path: '/v1/occurrences/{id}/note',
    role: 'operator',
    summary: "Set an occurrence's note",
    body: noteRequest,
    replies: { 200: reply.occurrence },
    handle: ({ control, param, body, caller }) => control.occurrences.note(param, body, caller),
  },
];
