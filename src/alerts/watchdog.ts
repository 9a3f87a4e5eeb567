import { hostname } from 'node:os';
import { SECOND } from '../model/duration.ts';
import { toIso } from '../model/iso.ts';
import type { Context } from '../scheduler/context.ts';
import type { Courier } from './courier.ts';
import { type Destination, destinationsOf, labelOf } from './destination.ts';
import { composeMessage } from './message.ts';
import type { Notice } from './notice.ts';

/**
 * How long to wait before an alert. A roll call, or a wait for a dead instance's lease, ends by itself within a
 * lease. `most` makes sure that people still hear within a minute.
 */
const PATIENCE = { beyondLease: 5 * SECOND, most: 40 * SECOND };
/** Trouble that returns within this long has not ended. */
const CALM = 3 * SECOND;
const RETRY_AFTER = 10 * SECOND;
const MOST_OWED = 100;

interface Owed {
  destination: Destination;
  notices: Notice[];
  /** By the monotonic clock. Infinite while a delivery is under way. */
  nextTryAt: number;
}

/** Alerts the channels for all schedules when this instance cannot fire, and when it can again. It needs no Redis. */
export class Watchdog {
  readonly #context: Context;
  readonly #courier: Courier;
  readonly #link: string | undefined;
  /** An entry with an address is for a recipient whose mail was refused. It stays until its notices are delivered. */
  #owed: Owed[];
  #trouble: { since: number; lastSeen: number; told: boolean } | undefined;

  constructor(context: Context, courier: Courier, link: string | undefined) {
    this.#context = context;
    this.#courier = courier;
    this.#link = link;
    this.#owed = destinationsOf('stopped', undefined, courier.own).map((destination) => ({
      destination,
      notices: [],
      nextTryAt: 0,
    }));
  }

  /** Called twice a second. `obstacle` is whatever keeps the instance from firing. */
  watch(obstacle: string | undefined): void {
    const { store, lease, id } = this.#context;
    const [now, who] = [store.clock.monotonic(), `cronce on ${hostname()} (instance ${id})`];
    if (obstacle) {
      const trouble = (this.#trouble = { since: now, told: false, ...this.#trouble, lastSeen: now });
      if (!trouble.told && now - trouble.since >= Math.min(lease + PATIENCE.beyondLease, PATIENCE.most)) {
        trouble.told = true;
        this.#tell('stopped', `${who} is not firing`, obstacle);
      }
    } else if (this.#trouble && now - this.#trouble.lastSeen >= CALM) {
      if (this.#trouble.told) this.#tell('resumed', `${who} is firing again`);
      this.#trouble = undefined;
    }
    for (const owed of this.#owed)
      if (owed.notices.length > 0 && now >= owed.nextTryAt) void this.#deliver(owed);
  }

  #tell(type: 'stopped' | 'resumed', summary: string, reason?: string): void {
    // Use this host's clock, since Redis's clock may be the problem.
    const at = Date.now();
    const notice = {
      id: `notice-${at}-${this.#context.id}`,
      type,
      at: toIso(at),
      summary,
      reason,
      instance: this.#context.id,
      link: this.#link,
    };
    this.#context.log[reason ? 'error' : 'info'](reason ? `${summary}: ${reason}` : summary);
    for (const { notices } of this.#owed) if (notices.length < MOST_OWED) notices.push(notice);
  }

  async #deliver(owed: Owed): Promise<void> {
    const { store, log } = this.#context;
    const { destination, notices } = owed;
    const count = notices.length;
    owed.nextTryAt = Infinity;
    const failure = await this.#courier.deliver(destination, composeMessage(notices.slice(0, count)));
    if (failure) log.error(`could not deliver a notice to ${labelOf(destination)}: ${failure.error}`);
    // After a partial refusal the notices count as sent. Otherwise, every retry would mail the other recipients again.
    const sent = !failure || failure.refused ? notices.splice(0, count) : [];
    for (const address of failure?.refused ?? []) this.#oweAlone(address, [...sent, ...notices]);
    this.#owed = this.#owed.filter((each) => each.notices.length > 0 || !each.destination.address);
    owed.nextTryAt = failure ? store.clock.monotonic() + Math.max(RETRY_AFTER, failure.retryAfter ?? 0) : 0;
  }

  /** Queues notices for one refused recipient. Later notices are queued too, so the last that arrives is still true. */
  #oweAlone(address: string, notices: Notice[]): void {
    if (this.#owed.some((owed) => owed.destination.address === address && owed.notices.length > 0)) return;
    const nextTryAt = this.#context.store.clock.monotonic() + RETRY_AFTER;
    this.#owed.push({ destination: { channel: 'mail', address }, notices, nextTryAt });
  }
}
