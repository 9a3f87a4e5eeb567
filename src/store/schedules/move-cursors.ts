import { z } from 'zod';
import { returns, Script } from '../redis/script.ts';

const move = z.object({
  name: z.string(),
  version: z.int(),
  pool: z.string(),
  jitter: z.int(),
  from: z.int(),
  to: z.int(),
  wall: z.int().optional(),
});

export type CursorMove = z.infer<typeof move>;

export const moveCursorsScript = new Script({
  module: 'schedules.move-cursors',
  access: 'upkeep',
  input: z.object({ moves: z.array(move), zoneData: z.string().optional() }),
  output: returns<string>(),
});
