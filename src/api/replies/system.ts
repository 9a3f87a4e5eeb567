import { z } from 'zod';
import { CLASSES, EFFECTS } from '../../model/failure.ts';
import { OUTCOMES } from '../../model/occurrence.ts';
import { HEALTHS } from '../../model/schedule.ts';
import { ROLES, type Token } from '../../model/access.ts';
import type { Status } from '../../scheduler/control/status.ts';
import { instant, names } from './replies.ts';

export const status = z.strictObject({
  version: z.string(),
  zoneData: z.string(),
  now: instant,
  problems: names,
  instances: z.array(
    z.strictObject({
      id: z.string(),
      host: z.string(),
      version: z.string(),
      zoneData: z.string(),
      pools: names,
      handlers: names,
      concurrency: z.int(),
      running: z.int(),
      startedAt: instant,
      draining: z.boolean(),
    }),
  ),
  unservedPools: names,
  alerts: z.strictObject({
    channels: names,
    smtp: z.boolean().describe('Whether some instance can send mail'),
    owed: z.array(
      z.strictObject({ channel: z.string(), count: z.int(), since: instant, error: z.string().optional() }),
    ),
  }),
  totals: z.strictObject({
    schedules: z.int(),
    health: z.record(z.enum(HEALTHS), z.int()),
    occurrences: z.record(z.enum(OUTCOMES), z.int()),
    overdue: z.int(),
    waiting: z.int(),
    unresolved: z.int().describe('Occurrences that a person still has to deal with'),
    unresolvedByCause: z.array(
      z.strictObject({
        outcome: z.enum(OUTCOMES),
        class: z.enum(CLASSES),
        effect: z.enum(EFFECTS),
        count: z.int(),
      }),
    ),
  }),
  store: z.strictObject({
    version: z.string(),
    durability: z.enum(['synced', 'append-only', 'snapshots']),
    evictionPolicy: z.string(),
    usedMemory: z.number(),
    maxMemory: z.number(),
    replicas: z.int(),
    replicasOnline: z.int(),
    format: z.int(),
    reachable: z.boolean(),
    ahead: z.boolean(),
    lastResetAt: instant.nullable(),
  }),
}) satisfies z.ZodType<Status>;

export const token = z.strictObject({
  name: z.string(),
  role: z.enum(ROLES),
  createdAt: instant,
  createdBy: z.string(),
  sources: names.optional(),
  pools: names.optional(),
  secrets: names.optional(),
  handlers: names.optional(),
  shared: names.optional(),
  commands: z.boolean().optional(),
  expiresAt: instant.optional(),
  lastUsedAt: instant.optional(),
}) satisfies z.ZodType<Token>;
