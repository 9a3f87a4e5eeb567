import { defineKind } from '../kind.ts';
import { commandSchema } from './schema.ts';

export const command = defineKind({
  schema: commandSchema,
  defaultTimeout: '24h',
  slowToStart: true,
  hostAccess: () => 'a command',
  open: async (settings) => new (await import('./runner.ts')).CommandRunner(settings),
});
