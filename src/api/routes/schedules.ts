import type { Context } from 'hono';
import { z } from 'zod';
import { mayEdit, sourceFor } from '../../model/access.ts';
import { LIMITS } from '../../model/limits.ts';
import { refuseFields } from '../../model/refusal.ts';
import {
  applyRequest,
  pageQuery,
  pauseRequest,
  resumeRequest,
  scheduleQuery,
  sourceOption,
} from '../../scheduler/control/requests.ts';
import type { Precondition } from '../../scheduler/control/schedules.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { scheduleFields } from '../../scheduler/definition.ts';
import * as reply from '../replies/replies.ts';
import type { Call, Route } from '../route.ts';
import { visibleChange, visibleTo, withoutOldCredentials } from '../visible.ts';

const IF_MATCH = { 'If-Match': 'The ETag that was read: refuses with 412 if the revision has changed since' };

export const scheduleRoutes: Route[] = [
  {
    method: 'get',
    path: '/v1/schedules',
    role: 'viewer',
    summary: 'List schedules',
    query: scheduleQuery,
    replies: { 200: reply.page(reply.schedule) },
    async handle({ control, query, caller }): Promise<object> {
      const page = await control.schedules.list(query);
      return { ...page, items: page.items.map((schedule) => visibleTo(caller, schedule)) };
    },
  },
  {
    method: 'get',
    path: '/v1/schedules/{name}',
    role: 'viewer',
    summary: 'Read a schedule',
    replies: { 200: reply.schedule },
    handle: async (call) => present(call, await call.control.schedules.get(call.param)),
  },
  {
    method: 'put',
    path: '/v1/schedules/{name}',
    role: 'editor',
    summary: 'Register or replace a schedule',
    body: scheduleFields.partial({ name: true }).extend(sourceOption.shape),
    headers: { ...IF_MATCH, 'If-None-Match': '* refuses with 412 if the schedule exists' },
    replies: { 200: reply.schedule, 201: reply.schedule },
    async handle(call): Promise<object> {
      const { control, context, param: name, body, caller } = call;
      if (body.name !== undefined && body.name !== name) {
        throw refuseFields([{ field: 'name', message: `differs from the name in the path, "${name}"` }]);
      }
      const { created, schedule } = await control.schedules.put(
        { ...body, name },
        caller,
        preconditionOf(context),
      );
      if (created) context.status(201);
      return present(call, schedule);
    },
  },
  {
    method: 'delete',
    path: '/v1/schedules/{name}',
    role: 'editor',
    summary: 'Delete a schedule, and keep its history',
    headers: IF_MATCH,
    replies: { 204: null },
    handle: ({ control, context, param, caller }) =>
      control.schedules.remove(param, caller, preconditionOf(context)),
  },
  {
    method: 'get',
    path: '/v1/schedules/{name}/changes',
    role: 'viewer',
    summary: "List a schedule's revisions and pauses, newest first",
    query: pageQuery,
    replies: { 200: reply.page(reply.change) },
    async handle({ control, param, query, caller }): Promise<object> {
      const page = await control.schedules.changes(param, query);
      return { ...page, items: page.items.map((change) => visibleChange(caller, change)) };
    },
  },
  {
    method: 'post',
    path: '/v1/schedules/{name}/pause',
    role: 'operator',
    summary: 'Pause a schedule',
    body: pauseRequest,
    replies: { 200: reply.schedule },
    handle: async (call) =>
      present(call, await call.control.schedules.pause(call.param, call.body, call.caller)),
  },
  {
    method: 'post',
    path: '/v1/schedules/{name}/resume',
    role: 'operator',
    summary: 'Resume a schedule',
    body: resumeRequest,
    replies: { 200: reply.schedule },
    handle: async (call) =>
      present(call, await call.control.schedules.resume(call.param, call.body, call.caller)),
  },
  {
    method: 'post',
    path: '/v1/tags/{tag}/pause',
    role: 'operator',
    summary: 'Pause every schedule that has a tag',
    body: pauseRequest,
    replies: { 200: z.strictObject({ schedules: reply.names }) },
    handle: ({ control, param, body, caller }) => control.schedules.pauseTag(param, body, caller),
  },
  {
    method: 'post',
    path: '/v1/tags/{tag}/resume',
    role: 'operator',
    summary: 'Lift the pauses that were put on by a tag, and no others',
    body: resumeRequest,
    replies: { 200: z.strictObject({ schedules: reply.names }) },
    handle: ({ control, param, body, caller }) => control.schedules.resumeTag(param, body, caller),
  },
  {
    method: 'post',
    path: '/v1/apply',
    role: 'editor',
    summary: 'Register many schedules: all or none',
    body: applyRequest.safeExtend({ schedules: scheduleFields.array().max(LIMITS.schedules) as never }),
    bodyLimit: LIMITS.apply,
    replies: { 200: reply.applied },
    async handle({ control, body, caller }): Promise<object> {
      const result = await control.schedules.apply(body, caller);
      if (mayEdit(caller, sourceFor(caller, body.source as string | undefined))) return result;
      const masked = Object.entries(result.differences).map(([name, changes]) => [
        name,
        withoutOldCredentials(changes),
      ]);
      return { ...result, differences: Object.fromEntries(masked) as object };
    },
  },
  {
    method: 'get',
    path: '/v1/upcoming',
    role: 'viewer',
    summary: "List each schedule's next occurrence, soonest first",
    query: pageQuery,
    replies: { 200: reply.page(reply.upcoming) },
    handle: ({ control, query }) => control.schedules.upcoming(query),
  },
];

function present({ context, caller }: Call, schedule: ScheduleView): ScheduleView {
  context.header('etag', `"${schedule.revision}"`);
  return visibleTo(caller, schedule);
}

function preconditionOf({ req }: Context): Precondition {
  const [match, noneMatch] = [req.header('if-match'), req.header('if-none-match')];
  // Proxies that compress turn an ETag into a weak one, such as W/"3".
  const lists = (tags: string, revision: number | undefined): boolean =>
    revision !== undefined &&
    tags.split(',').some((tag) => ['*', String(revision)].includes(tag.replace(/W\/|["\s]/g, '')));
  return (revision) =>
    (match === undefined || lists(match, revision)) &&
    (noneMatch === undefined || !lists(noneMatch, revision));
}
