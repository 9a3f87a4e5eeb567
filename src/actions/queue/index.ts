import { defineKind } from '../kind.ts';
import { isWholeSecret } from '../placeholders.ts';
import { queueSchema } from './schema.ts';

export const queue = defineKind({
  schema: queueSchema,
  defaultTimeout: '5m',
  target: ({ connection = '' }) => `queue ${connection}`,
  hostAccess: ({ connection = '' }) =>
    isWholeSecret(connection) || /^redis/i.test(connection)
      ? undefined
      : "a queue in cronce's own Redis or at a socket; give its connection as a URL, or as one secret",
  open: async (settings) => new (await import('./runner.ts')).QueueRunner(settings),
});
