import { z } from 'zod';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';
import type { WriteMark } from '../witness.ts';

/** What an instance tells the others about itself. */
export interface InstanceInfo {
  id: string;
  host: string;
  version: string;
  zoneData: string;
  pools: string[];
  handlers: string[];
  concurrency: number;
  running: number;
  startedAt: number;
  /** Since when it has been able to claim without a break. */
  servingSince: number;
  /** When the instance last left an occurrence unclaimed because it had no room. */
  fullAt?: number;
  draining: boolean;
}

export interface Renewal {
  /** The lease had run out, so others may have closed what this instance holds. */
  lapsed: boolean;
  /** This instance may not claim until another has seen it join. */
  isNewcomer: boolean;
  hasNewcomers: boolean;
  inRollCall: boolean;
  /** Changes with each reset. */
  resetAt: number;
  resetThrough: number;
  quorum: number;
  hasQuorum: boolean;
  /** Running occurrences that someone has asked to stop. */
  cancels: Map<string, string>;
  instances: InstanceInfo[];
  /** The limits that slow targets down. */
  paces: string[];
}

const testimony = z.object({ epoch: z.string(), serial: z.int(), writtenAt: z.int(), silentFor: z.int() });

export const renewScript = new Script({
  module: 'leases.renew',
  access: 'upkeep',
  input: z.object({
    instance: z.string(),
    lease: z.int(),
    info: z.string(),
    testimony: testimony.optional(),
  }),
  output: returns<string>(),
});

/** Sends a script. If the reply shows that a roll call may be waiting, sends the script again with a testimony. */
async function testifying<Output>(
  { witness, clock }: Store,
  send: (given: z.input<typeof testimony> | undefined) => Promise<{ output: Output; mark: WriteMark }>,
): Promise<Output[]> {
  for (const outputs: Output[] = []; ;) {
    const [given, sentAt] = [witness.testimony(clock.monotonic()), clock.monotonic()];
    const { output, mark } = await send(given);
    outputs.push(output);
    if (witness.renewed(mark, given !== undefined, sentAt)) return outputs;
  }
}

export async function renewLease(store: Store, info: InstanceInfo, lease: number): Promise<Renewal> {
  const input = { instance: info.id, lease, info: JSON.stringify(info) };
  const outputs = await testifying(store, (given) => store.send(renewScript, { ...input, testimony: given }));
  const renewals = outputs.map(decodeRenewal);
  return { ...renewals.at(-1)!, lapsed: renewals.some(({ lapsed }) => lapsed) };
}

function decodeRenewal(json: string): Renewal {
  const fields = JSON.parse(json) as Omit<Renewal, 'cancels' | 'instances'> &
    Record<'cancels' | 'instances', string[]>;
  // Lua writes an empty list as an empty object.
  const [pairs, instances] = [Object.values(fields.cancels), Object.values(fields.instances)];
  const cancels = new Map<string, string>();
  for (let index = 0; index < pairs.length; index += 2)
    cancels.set(pairs[index]!, JSON.parse(pairs[index + 1]!) as string);
  return { ...fields, cancels, paces: Object.values(fields.paces), instances: decodeInstances(instances) };
}

export function decodeInstances(lines: (string | null)[]): InstanceInfo[] {
  return lines.flatMap((line) => (line ? [JSON.parse(line) as InstanceInfo] : []));
}

export const releaseScript = new Script({
  module: 'leases.release',
  access: 'upkeep',
  input: z.object({ instance: z.string(), testimony: testimony.optional() }),
  output: returns(),
});

/** Ends the lease at once. The next sweep closes whatever is still held, and removes the instance. */
export async function releaseLease(store: Store, instance: string): Promise<void> {
  await testifying(store, (given) => store.send(releaseScript, { instance, testimony: given }));
}
