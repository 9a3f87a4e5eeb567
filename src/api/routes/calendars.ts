import { z } from 'zod';
import { calendarFields } from '../../model/calendar-schema.ts';
import { pageQuery, previewQuery, previewRequest, sourceOption } from '../../scheduler/control/requests.ts';
import type { Preview } from '../../timing/preview.ts';
import * as reply from '../replies/replies.ts';
import type { Route } from '../route.ts';

const date = z.iso.date();

const calendar = z
  .strictObject({
    name: z.string(),
    include: z.union([z.string(), reply.names]).optional(),
    weekend: reply.names.optional(),
    closed: z.array(z.union([date, z.strictObject({ date, name: z.string() })])).optional(),
    open: z.array(date).optional(),
    through: date.optional(),
    source: z.string(),
    updatedAt: reply.instant,
    updatedBy: z.string(),
    version: z.string(),
    schedules: z.int(),
    timings: z
      .record(z.string(), reply.timingChange)
      .optional()
      .describe('In the reply to a put: each schedule whose next occurrence changes'),
  })
  .meta({ id: 'Calendar' });

const preview = z.strictObject({
  description: z.string(),
  times: z.array(reply.instant),
  closed: z.array(z.strictObject({ date, reason: z.string(), movedTo: date.optional() })).optional(),
  through: date.optional(),
}) satisfies z.ZodType<Preview>;

export const calendarRoutes: Route[] = [
  {
    method: 'post',
    path: '/v1/preview',
    role: 'viewer',
    summary: 'Say what a timing means, its next times, and which closed days affect them',
    body: previewRequest,
    replies: { 200: preview },
    handle: ({ control, body }) => control.preview(body),
  },
  {
    method: 'get',
    path: '/v1/preview',
    role: 'viewer',
    summary: 'Say what a cron expression means, and its next times',
    query: previewQuery,
    replies: { 200: preview },
    handle: ({ control, query }) => control.preview(query),
  },
  {
    method: 'get',
    path: '/v1/calendars',
    role: 'viewer',
    summary: 'List user-defined calendars',
    query: pageQuery,
    replies: { 200: reply.page(calendar) },
    handle: ({ control, query }) => control.calendars.list(query),
  },
  {
    method: 'get',
    path: '/v1/calendars/{name}',
    role: 'viewer',
    summary: 'Read a calendar',
    replies: { 200: calendar },
    handle: ({ control, param }) => control.calendars.get(param),
  },
  {
    method: 'put',
    path: '/v1/calendars/{name}',
    role: 'editor',
    summary: 'Define or replace a calendar, which retimes its schedules',
    body: calendarFields.extend(sourceOption.shape),
    replies: { 200: calendar, 201: calendar },
    async handle({ control, context, param, body, caller }): Promise<object> {
      const put = await control.calendars.put(param, body, caller);
      if (put.created) context.status(201);
      return put.calendar;
    },
  },
  {
    method: 'delete',
    path: '/v1/calendars/{name}',
    role: 'editor',
    summary: 'Delete a calendar that nothing names',
    replies: { 204: null },
    handle: ({ control, param, caller }) => control.calendars.remove(param, caller),
  },
];
