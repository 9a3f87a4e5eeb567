import { SECOND } from '../../model/duration.ts';
import type { Ending } from '../../model/occurrence.ts';
import type { ClaimRequest } from '../../store/firing/claim.ts';
import type { Settlement } from '../../store/firing/settle.ts';
import { paceOf } from '../../store/format/wait.ts';
import type { Clock } from '../../store/redis/clock.ts';
import type { Grant } from './claimer.ts';
import type { Ticket } from './ticket.ts';

/** Long enough for a refusal to reach the store, and for a renewal to bring the pace back. */
const OWN_NEWS_FOR = 5 * SECOND;

/** Whether the action's target refused it because of overload. */
export function wasThrottled({ failure, result, retryAfter, steps }: Ending): boolean {
  if (!failure) return false;
  // An action with steps counts against the target of its first step.
  if (steps) return steps[0]?.failure?.code === 'throttled';
  return failure.code === 'throttled' || (result?.status === 503 && retryAfter !== undefined);
}

/** What the ending of an action shows of its target's pace, if anything. */
export function paceNews({ ticket, claimedAt }: Grant, ending: Ending): Settlement['pace'] {
  if (wasThrottled(ending))
    return { name: paceOf(ticket.target!.name), claimedAt, retryAfter: ending.retryAfter ?? 0 };
  return ticket.pace === undefined ? undefined : { name: ticket.pace, claimedAt };
}

/** The targets that have asked for a slower pace. The store keeps each pace, as a limit: see `store/lua/paces.lua`. */
export class SlowTargets {
  readonly #clock: Clock;
  #stored = new Set<string>();
  /** When this instance was last refused, by the monotonic clock. */
  readonly #refusedAt = new Map<string, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** With each renewal. */
  learn(paces: string[]): void {
    this.#stored = new Set(paces);
    for (const [pace, at] of this.#refusedAt)
      if (this.#clock.monotonic() - at > OWN_NEWS_FOR) this.#refusedAt.delete(pace);
  }

  noteRefusal({ target }: Ticket): void {
    this.#refusedAt.set(paceOf(target!.name), this.#clock.monotonic());
  }

  /** Adds its target's pace to the limits of each ticket for a slow target. */
  pace(tickets: Ticket[]): Ticket[] {
    if (this.#isEmpty) return tickets;
    // Equal requests stay one object.
    const paced = new Map<ClaimRequest, Map<string, ClaimRequest>>();
    return tickets.map((ticket) => {
      const [pace, { request }] = [this.#paceOf(ticket), ticket];
      if (!pace) return ticket;
      const byPace = paced.getOrInsertComputed(request, () => new Map());
      if (!byPace.has(pace)) byPace.set(pace, { ...request, limits: [...(request.limits ?? []), pace] });
      return { ...ticket, pace, request: byPace.get(pace)! };
    });
  }

  /** Whether a ticket was claimed before its target slowed down. Its grant is then to be given back. */
  isTooEager(ticket: Ticket): boolean {
    return !this.#isEmpty && !ticket.pace && this.#paceOf(ticket) !== undefined;
  }

  get #isEmpty(): boolean {
    return this.#stored.size + this.#refusedAt.size === 0;
  }

  #paceOf({ target }: Ticket): string | undefined {
    const pace = target && paceOf(target.name);
    return pace && (this.#stored.has(pace) || this.#refusedAt.has(pace)) ? pace : undefined;
  }
}
