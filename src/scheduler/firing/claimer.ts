import { setTimeout as sleep } from 'node:timers/promises';
import { type Claim, type ClaimReply, sendClaim, VERDICTS } from '../../store/firing/claim.ts';
import { ANSWERS } from '../../store/format/for-lua.ts';
import type { Context } from '../context.ts';
import { occurrenceOf, type Ticket } from './ticket.ts';

const ASK_AGAIN_AFTER = 100;

/** The right to start one occurrence, once. */
export interface Grant {
  ticket: Ticket;
  sequence: number;
  claimedAt: number;
  /** By the monotonic clock: when the instance learned of the grant, and when the grant goes stale. */
  answeredAt: number;
  freshUntil: number;
  confirmed: boolean;
}

export interface Claimed {
  grants: Grant[];
  /** To be loaded and decided again. */
  again: Ticket[];
  /** Every ticket that was not granted. */
  others: Ticket[];
  /** Those of `others` that were recorded as not run, and whose schedule's next instant is due already. */
  behind: Ticket[];
  /** How many of `others` now wait in the store. */
  waiting: number;
  confirmed: boolean;
}

/** Sends claims, one at a time, and keeps asking with the same token until it knows the answer. */
export class Claimer {
  /** The last claim that was answered. */
  sequence = 0;
  readonly #context: Context;
  #quorum = 0;
  #stopping = false;
  #givenUp = false;

  constructor(context: Context) {
    this.#context = context;
  }

  /** For shutdown: accepts the next answer, even if it is unconfirmed or stale. */
  stop(): void {
    this.#stopping = true;
  }

  /** Stops asking. Whatever an unanswered claim took is closed as `lost` when the lease ends. */
  giveUp(): void {
    this.#givenUp = true;
  }

  async claim(tickets: Ticket[]): Promise<Claimed> {
    const sequence = this.sequence + 1;
    const groups = [...Map.groupBy(tickets, ({ request }) => request).values()];
    const reply = await this.#ask(
      sequence,
      groups.map((group) => ({ request: group[0]!.request, names: group.map(({ name }) => name) })),
    );
    if (!reply) return { grants: [], again: [], others: tickets, behind: [], waiting: 0, confirmed: false };
    this.sequence = sequence;

    const { answers, claimedAt, sentAt, confirmed } = reply;
    const answeredAt = this.#context.store.clock.monotonic();
    const claimed: Claimed = { grants: [], again: [], others: [], behind: [], waiting: 0, confirmed };
    for (const [index, ticket] of groups.flat().entries()) {
      const answer = answers[index]!;
      if (answer === ANSWERS.granted) {
        const freshUntil = sentAt + Math.min(this.#freshness, ticket.request.closesAt - claimedAt);
        claimed.grants.push({ ticket, sequence, claimedAt, answeredAt, freshUntil, confirmed });
        continue;
      }
      claimed.others.push(ticket);
      if (answer === ANSWERS.waits) claimed.waiting++;
      if (answer === ANSWERS.again) claimed.again.push(ticket);
      const verdict = answer === ANSWERS.recorded ? ticket.verdict : VERDICTS[answer];
      if (!verdict) continue;
      this.#context.announcer.announce(occurrenceOf(ticket, verdict, { finishedAt: claimedAt }));
      if ((ticket.request.nextDueAt ?? Infinity) <= claimedAt) claimed.behind.push(ticket);
    }
    return claimed;
  }

  /**
   * How long a grant stays fresh. It is well inside the lease, so nothing starts after others have closed it as lost.
   */
  get #freshness(): number {
    return this.#context.lease / 3;
  }

  /** Asks until it has an answer that is worth acting on. `sentAt` is when it last asked. */
  async #ask(
    sequence: number,
    groups: Claim['groups'],
  ): Promise<(ClaimReply & { sentAt: number }) | undefined> {
    const { id, store, errors } = this.#context;
    const lastClosesAt = Math.max(...groups.map(({ request }) => request.closesAt));
    while (!this.#givenUp) {
      const [sentAt, quorum] = [store.clock.monotonic(), this.#quorum];
      const reply = await sendClaim(store, { instance: id, sequence, groups }, quorum).catch(errors.report);
      // The instance is shutting down, and could not see a new action through.
      if (this.#givenUp) break;
      if (!reply) {
        await sleep(ASK_AGAIN_AFTER);
        continue;
      }
      this.#quorum = reply.quorum;
      const usable = reply.confirmed && store.clock.monotonic() < sentAt + this.#freshness;
      // Asking again renews the grants, so a stalled replica or a slow reply costs nothing while a window is open.
      const worthRenewing = reply.answers.includes(ANSWERS.granted) && store.clock.now() < lastClosesAt;
      if (usable || this.#stopping || !(worthRenewing || reply.quorum > quorum)) return { ...reply, sentAt };
    }
    return undefined;
  }
}
