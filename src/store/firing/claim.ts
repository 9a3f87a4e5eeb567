import { z } from 'zod';
import type { Verdict } from '../../model/occurrence.ts';
import { OVERLAPS } from '../../model/schedule.ts';
import { LOST_IN_RESET, OVERLAPPED } from '../../model/verdicts.ts';
import { ANSWERS } from '../format/for-lua.ts';
import { encodedMove } from '../format/move.ts';
import { encodedEnding, encodeEnding } from '../format/record.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export const claimRequest = z.object({
  /** What follows the schedule's name in the occurrence's id. */
  suffix: z.string(),
  /** The version of the schedule's state when this request was worked out. */
  version: z.int(),
  pool: z.string(),
  /** The instant that the occurrence is scheduled for. */
  instant: z.int(),
  dueAt: z.int(),
  /** Equals `dueAt`, except for a waiting occurrence, which is claimed at the end of its wait. */
  claimAt: z.int(),
  closesAt: z.int(),
  /** How long after the claim any instance may close the occurrence as lost. */
  heldFor: z.int(),
  /** What to do if another occurrence of its schedule is unfinished. */
  overlap: z.enum(OVERLAPS),
  limits: z.array(z.string()).optional(),
  after: z.array(z.string()).optional(),
  /** 1 for a catch-up's run, which lets all others go first at a gate. */
  yields: z.literal(1).optional(),
  /** Present if the receiver will report the outcome. */
  callback: z.object({ tokenHash: z.string(), timeout: z.int() }).optional(),
  /** Absent for a manual run. */
  move: encodedMove.optional(),
  nextDueAt: z.int().optional(),
  /** If present, the claim records this ending and does not start the occurrence. */
  ending: encodedEnding.optional(),
});

/** What an instance asks of a claim for one occurrence. It omits the schedule's name, so many requests are equal. */
export type ClaimRequest = z.infer<typeof claimRequest>;

const claim = z.object({
  instance: z.string(),
  /** Rises by one with each new claim. A claim that is sent again keeps its number. */
  sequence: z.int(),
  groups: z.array(z.object({ request: claimRequest, names: z.array(z.string()) })),
});

export type Claim = z.infer<typeof claim>;

/** What the rules record, by their answer. */
export const VERDICTS: Record<string, Verdict> = {
  [ANSWERS.overlapped]: OVERLAPPED,
  [ANSWERS.lostInReset]: LOST_IN_RESET,
};

const endings = Object.fromEntries(
  Object.entries(VERDICTS).map(([answer, verdict]) => [answer, encodeEnding(verdict)]),
);

export const claimScript = new Script({
  module: 'firing.claim',
  access: 'write',
  input: claim.extend({ endings: z.record(z.string(), encodedEnding) }),
  output: returns<[answers: string, claimedAt: number, quorum: number] | null>(),
});

export interface ClaimReply {
  /** One character of `ANSWERS` for each name, in order. */
  answers: string;
  claimedAt: number;
  /** How many replicas must hold a claim. */
  quorum: number;
  confirmed: boolean;
}

/**
 * `quorum` is the last quorum that the caller knew. If the reply names a larger quorum, the claim is not confirmed.
 * Returns nothing for a newcomer, during a roll call, or after a change of epoch. The caller then sends the same claim
 * again.
 */
export async function sendClaim(store: Store, input: Claim, quorum: number): Promise<ClaimReply | undefined> {
  const { output, mark, confirmed } = await store.sendReplicated(claimScript, { ...input, endings }, quorum);
  if (!output || !store.witness.trusts(mark)) return undefined;
  const [answers, claimedAt, needed] = output;
  return { answers, claimedAt, quorum: needed, confirmed: confirmed >= needed };
}
