import { z } from 'zod';
import type { Progress } from '../../model/occurrence.ts';
import { encodedEnding, encodeProgress } from '../format/record.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export interface ProgressReport extends Progress {
  id: string;
  sequence: number;
}

const report = encodedEnding
  .pick({ steps: true, output: true })
  .extend({ id: z.string(), claim: z.string() });

export const progressScript = new Script({
  module: 'firing.progress',
  access: 'write',
  input: z.object({ reports: z.array(report) }),
  output: returns(),
});

/** An action's next step waits for its checkpoint, so this script must work in a full Redis. */
const checkpointScript = new Script({ ...progressScript.options, access: 'upkeep' });

export async function writeProgress(
  store: Store,
  instance: string,
  reports: ProgressReport[],
  isCheckpoint = false,
): Promise<void> {
  await store.run(isCheckpoint ? checkpointScript : progressScript, {
    reports: reports.map(({ id, sequence, ...progress }) => ({
      id,
      claim: `${instance}:${sequence}`,
      ...encodeProgress(progress),
    })),
  });
}
