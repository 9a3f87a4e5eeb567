import { z } from 'zod';
import { AUDIT_TYPES, type AuditEntry } from '../../model/audit.ts';
import type { CatchUp, CatchUpPlan } from '../../model/catch-up.ts';
import type { StretchItem } from '../../model/occurrence.ts';
import { fieldChange, instant, resolution } from './replies.ts';

export const stretchItem = z.strictObject({
  id: z.string(),
  scheduledFor: instant,
  unresolved: z.boolean(),
  resolution: resolution.optional(),
}) satisfies z.ZodType<StretchItem>;

export const plan = z.strictObject({
  id: z.string().optional().describe('Absent in a dry run, and if there is nothing to run'),
  runs: z.array(
    z.strictObject({
      id: z.string().optional().describe('Has a record once its turn has come'),
      schedule: z.string(),
      for: z.string(),
      scheduledFor: instant,
      fromStep: z.string().optional(),
    }),
  ),
  left: z.array(
    z.strictObject({
      id: z.string(),
      schedule: z.string(),
      scheduledFor: instant,
      count: z.int().nullable(),
      reason: z.string(),
    }),
  ),
}) satisfies z.ZodType<CatchUpPlan>;

const scope = {
  schedule: z.string().optional(),
  tag: z.string().optional(),
  since: instant.optional(),
  until: instant.optional(),
};

export const catchUp = z
  .strictObject({
    id: z.string(),
    by: z.string(),
    ...scope,
    paused: z.boolean().optional(),
    startedAt: instant,
    finishedAt: instant.optional(),
    stoppedBy: z.string().optional(),
    reset: z.literal(true).optional().describe('Redis was reset, which ends a catch-up'),
    total: z.int(),
    succeeded: z.int(),
    failed: z.int(),
    needless: z.int().describe('Runs not needed, because somebody else resolved their occurrences first'),
    dropped: z.int().describe('Given up after a failure, an edit, a pause, a run by hand, a reset or a stop'),
    failures: z.array(z.string()).describe('The first 100 runs that failed'),
  })
  .meta({ id: 'CatchUp' }) satisfies z.ZodType<CatchUp>;

export const auditEntry = z
  .strictObject({
    at: instant,
    type: z.enum(AUDIT_TYPES),
    by: z.string(),
    subject: z.string(),
    ...scope,
    changes: z.array(fieldChange).optional(),
    for: z.string().optional(),
    fromStep: z.string().optional(),
    catchUp: z.string().optional(),
    count: z.int().optional(),
    role: z.string().optional(),
    permissions: z.string().optional(),
    note: z.string().optional(),
  })
  .meta({ id: 'AuditEntry' }) satisfies z.ZodType<AuditEntry>;
