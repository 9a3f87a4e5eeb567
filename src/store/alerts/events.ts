import { z } from 'zod';
import { EVENT } from '../format/lines.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export type EventType =
  | 'unhealthy'
  | 'recovered'
  | 'unresolved'
  | 'reminder'
  | 'resolved'
  | 'output'
  | 'store_reset'
  | 'unserved_pool'
  | 'requeued'
  | 'history_cut'
  | 'calendar_ending';

export interface StoredEvent {
  /** Its place among all the events that there have been. */
  number: number;
  type: EventType;
  at: number;
  /** An occurrence's id, a pool's name, or a calendar's name and the start of its last day. */
  subject: string;
}

export const peekEventsScript = new Script({
  module: 'alerts.peek-events',
  access: 'upkeep',
  input: z.object({ own: z.array(z.string()), limit: z.int() }),
  output: returns<[taken: number, lines: string[], channels: string[]]>(),
});

/** The oldest events, and the channels that any instance has. Also announces this instance's `own` channels. */
export async function peekEvents(
  store: Store,
  own: string[],
  limit: number,
): Promise<{ events: StoredEvent[]; channels: string[] }> {
  const [taken, lines, channels] = await store.run(peekEventsScript, { own, limit });
  const events = lines.map((line, index) => ({ ...EVENT.parse(line), number: taken + index }) as StoredEvent);
  return { events, channels };
}

export const watchPoolsScript = new Script({
  module: 'alerts.watch-pools',
  access: 'upkeep',
  input: z.object({ unserved: z.array(z.string()), patience: z.int() }),
  output: returns(),
});

export const remindScript = new Script({
  module: 'alerts.remind',
  access: 'upkeep',
  input: z.object({ usual: z.int(), limit: z.int() }),
  output: returns<number>(),
});

export const watchCalendarsScript = new Script({
  module: 'alerts.watch-calendars',
  access: 'upkeep',
  input: z.object({}),
  output: returns(),
});
