import { z } from 'zod';
import { DAY } from '../../model/duration.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export const OWED_FOR = 7 * DAY;

const posting = z.object({
  id: z.string(),
  /** JSON, for whoever delivers. */
  destination: z.string(),
  /** For people; it holds no credential. */
  label: z.string(),
  /** The channel that an instance must have to deliver these notices, if any. */
  needs: z.string(),
  notices: z.array(z.string()),
  /** How many further notices another outbox had already left out. */
  omitted: z.int().optional(),
});

export type Posting = z.infer<typeof posting>;

export const postNoticesScript = new Script({
  module: 'alerts.post-notices',
  access: 'upkeep',
  input: z.object({
    events: z.object({ first: z.int(), count: z.int() }).optional(),
    postings: z.array(posting),
  }),
  output: returns(),
});

export interface Delivery {
  id: string;
  holder: string;
  destination: string;
  since: number;
  notices: string[];
  /** How many further notices did not fit in the outbox. */
  omitted: number;
}

export const takeOutboxesScript = new Script({
  module: 'alerts.take-outboxes',
  access: 'upkeep',
  input: z.object({
    own: z.array(z.string()),
    holder: z.string(),
    limit: z.int(),
    withoutGathering: z.boolean(),
  }),
  output: returns<[id: string, destination: string, since: string, omitted: string, notices: string[]][]>(),
});

/** Takes a turn at the outboxes that are due. Leaves any outbox that only another instance can deliver. */
export async function takeDeliveries(
  store: Store,
  options: { own: string[]; holder: string; limit: number; withoutGathering: boolean },
): Promise<Delivery[]> {
  return (await store.run(takeOutboxesScript, options)).map(([id, destination, since, omitted, notices]) => {
    return {
      id,
      holder: options.holder,
      destination,
      since: Number(since),
      omitted: Number(omitted),
      notices,
    };
  });
}

export const reportDeliveryScript = new Script({
  module: 'alerts.report-delivery',
  access: 'upkeep',
  input: z.object({
    id: z.string(),
    holder: z.string(),
    count: z.int(),
    omitted: z.int(),
    error: z.string().optional(),
    retryAfter: z.number().optional(),
  }),
  output: returns(),
});

/** After a `failure`, the first `givenUp` notices are dropped. The rest stay owed and are tried again later. */
export async function reportDelivery(
  store: Store,
  { id, holder, notices, omitted }: Delivery,
  failure?: { error: string; retryAfter?: number },
  givenUp = 0,
): Promise<void> {
  await store.run(reportDeliveryScript, {
    id,
    holder,
    count: failure ? givenUp : notices.length,
    omitted,
    error: failure && JSON.stringify(failure.error),
    retryAfter: failure?.retryAfter,
  });
}

export interface Owed {
  channel: string;
  count: number;
  since: number;
  error?: string;
}

export const surveyOutboxesScript = new Script({
  module: 'alerts.survey-outboxes',
  access: 'read',
  input: z.object({ limit: z.int() }),
  output:
    returns<[channels: string[], [label: string, since: string, error: string | null, count: number][]]>(),
});

export async function surveyOutboxes(store: Store): Promise<{ channels: string[]; owed: Owed[] }> {
  const [channels, found] = await store.run(surveyOutboxesScript, { limit: 50 });
  const owed = found.map(([channel, since, error, count]) => ({
    channel,
    count,
    since: Number(since),
    error: error ? (JSON.parse(error) as string) : undefined,
  }));
  return { channels, owed };
}

export const signingSecretScript = new Script({
  module: 'alerts.signing-secret',
  access: 'upkeep',
  input: z.object({ fresh: z.string() }),
  output: returns<string>(),
});

export const incidentsScript = new Script({
  module: 'alerts.incidents',
  access: 'upkeep',
  input: z.object({ id: z.string(), incidents: z.string().optional() }),
  output: returns<string | null>(),
});

/** A destination's open incidents: the subjects of each, by the incident's key. */
export type Incidents = Record<string, string[]>;

export interface IncidentMemory {
  read(): Promise<Incidents>;
  write(incidents: Incidents): Promise<unknown>;
}

export function incidentsOf(store: Store, { id }: Delivery): IncidentMemory {
  return {
    read: async () => JSON.parse((await store.run(incidentsScript, { id })) ?? '{}') as Incidents,
    write: (incidents) => store.run(incidentsScript, { id, incidents: JSON.stringify(incidents) }),
  };
}
