import { z } from 'zod';
import { DenyList } from '../actions/http/deny.ts';
import { DAY, HOUR, SECOND } from '../model/duration.ts';
import { duration, name, parsedText } from '../model/fields.ts';
import { openFileLimit } from '../process/open-files.ts';

export const drainField = duration(0, DAY);

/** The default stays under the limit on open files, where actions would fail. Each holds a socket, or two pipes. */
function usualConcurrency(): number {
  return Math.max(Math.min(10_000, Math.floor((openFileLimit() - 200) / 2)), 10);
}

/** The settings of one process that are plain values. */
export const settingsSchema = z.strictObject({
  redis: z.string().min(1).optional(),
  dataDir: z.string().min(1).optional(),
  prefix: name.default('cronce'),
  pools: z.array(name).min(1).default(['default']),
  concurrency: z.int().min(1).default(usualConcurrency),
  lease: duration(2 * SECOND, HOUR).default('15s'),
  drain: drainField.default('30s'),
  replicas: z.int().min(0).optional(),
  maxRecords: z.int().min(1).optional(),
  logOutput: z.boolean().optional(),
  secretsDir: z.string().min(1).optional(),
  denyAddresses: z.array(parsedText((range) => new DenyList([range]))).optional(),
});

export type Settings = z.output<typeof settingsSchema>;
export type SettingsInput = z.input<typeof settingsSchema>;
