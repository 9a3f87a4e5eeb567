import { defineKind } from '../kind.ts';
import { httpSchema } from './schema.ts';

export const http = defineKind({
  schema: httpSchema,
  defaultTimeout: '5m',
  mayThrottle: true,
  target: ({ url }) => /^(?:\w+:\/\/)?[^/?#]*/.exec(url)![0],
  slowToConnect: ({ url }) => !url.startsWith('http:'),
  open: async (settings) => new (await import('./runner.ts')).HttpRunner(settings),
});
