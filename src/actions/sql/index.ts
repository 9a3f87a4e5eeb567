import { defineKind } from '../kind.ts';
import { isWholeSecret } from '../placeholders.ts';
import { isSelfContained } from './address.ts';
import { sqlSchema } from './schema.ts';

export const sql = defineKind({
  schema: sqlSchema,
  defaultTimeout: '24h',
  target: ({ connection }) => connection,
  // Each running action takes a connection. Further occurrences should wait unclaimed, not claimed with no connection.
  mostPerTarget: 20,
  hostAccess: ({ connection }) =>
    isWholeSecret(connection) || isSelfContained(connection)
      ? undefined
      : 'a database URL that has no password, or names a socket or a file; give the whole URL as one secret',
  open: async () => new (await import('./runner.ts')).SqlRunner(),
});
