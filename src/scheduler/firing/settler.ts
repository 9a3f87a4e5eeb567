import { setTimeout as sleep } from 'node:timers/promises';
import type { Ending } from '../../model/occurrence.ts';
import { within } from '../../process/deadline.ts';
import { type Settlement, settleOccurrences } from '../../store/firing/settle.ts';
import type { Context } from '../context.ts';
import type { Grant } from './claimer.ts';
import type { Execution } from './executor.ts';
import { restoreMissingClaim } from './restore.ts';
import { paceNews } from './slow-down.ts';
import { isGated, occurrenceOf } from './ticket.ts';

const BATCH_SIZE = 500;
const ACCEPTED = 202;
const GATHER_FOR = 10;
const TRY_AGAIN_AFTER = 250;

interface Unsettled extends Settlement {
  grant: Grant;
  /** When it ended, by the monotonic clock. */
  since: number;
  announced: boolean;
  /** Other occurrences may be waiting for this outcome to be written. */
  urgent: boolean;
}

/** Whether an outcome may wait for a burst to end. Both instants are by the monotonic clock. */
type Defers = (since: number, neededBy: number) => boolean;

/** Logs outcomes and writes them in batches. Each stays in memory until Redis has it. */
export class Settler {
  readonly #context: Context;
  readonly #unsettled = new Set<Unsettled>();
  readonly #defers: Defers;
  readonly #onUrgentWritten: () => void;
  #timer: NodeJS.Timeout | undefined;
  #writing = Promise.resolve();
  #closed = false;
  #isHurrying = false;
  /**
   * When the first of the unsettled schedules is due again. From then on, another instance would see a false overlap.
   */
  #neededBy = Infinity;

  constructor(context: Context, defers: Defers, onUrgentWritten: () => void = () => {}) {
    this.#onUrgentWritten = onUrgentWritten;
    this.#context = context;
    this.#defers = defers;
  }

  get ids(): string[] {
    return [...this.#unsettled].map(({ id }) => id);
  }

  get size(): number {
    return this.#unsettled.size;
  }

  add(
    { grant, startedAt, lingered = false, givenBack = false }: Execution,
    ending: Ending,
    lingers: boolean,
  ): void {
    const { clock } = this.#context.store;
    const { ticket } = grant;
    const { id, row, request } = ticket;
    const [now, since] = [clock.now(), clock.monotonic()];
    const tellOutput =
      row.definition.alerts?.output && [ending, ...(ending.steps ?? [])].some(({ output }) => output);
    const handedOver = ending.result?.status === ACCEPTED ? request.callback : undefined;
    const pace = startedAt === undefined ? undefined : paceNews(grant, ending);
    const urgent = givenBack || handedOver !== undefined || pace !== undefined || isGated(ticket);
    this.#unsettled.add({
      id,
      sequence: grant.sequence,
      startedAt,
      finishedAt: Math.max(now, startedAt ?? 0),
      ending,
      lingers: lingers || undefined,
      tellOutput: tellOutput || undefined,
      givenBack: givenBack ? request : undefined,
      handedOver,
      pace,
      grant,
      since,
      urgent,
      // A lingering action was announced when it was told to stop. Work that is given back or handed over has not
      // ended.
      announced: (lingered && !lingers) || givenBack || handedOver !== undefined,
    });
    if (handedOver)
      this.#context.tracing?.handOver(occurrenceOf(ticket, ending, { startedAt, finishedAt: now }));
    if (request.overlap !== 'allow' && request.nextDueAt)
      this.#neededBy = Math.min(this.#neededBy, since + request.nextDueAt - now);
    if (urgent) this.#hurry();
    else this.#flushIn(GATHER_FOR);
  }

  /** Writes as soon as the last write has ended, together with whatever else ends until then. */
  #hurry(): void {
    this.#neededBy = -Infinity;
    if (this.#isHurrying) return;
    this.#isHurrying = true;
    void this.#writing.then(() => setImmediate(() => ((this.#isHurrying = false), void this.flush())));
  }

  /** Makes one attempt to write all that has ended so far. Never rejects. */
  flush(): Promise<void> {
    return this.#flushUnless(() => false);
  }

  /** Keeps trying to write what is left, for up to `limit`. */
  async close(limit: number): Promise<void> {
    const { clock } = this.#context.store;
    const deadline = clock.monotonic() + limit;
    while (this.size > 0 && clock.monotonic() < deadline) {
      await within(deadline - clock.monotonic(), this.flush());
      if (this.size > 0) await sleep(100);
    }
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #flushIn(delay: number): void {
    if (this.#unsettled.size === 0 || this.#closed) return;
    const waits = ({ since }: Unsettled): boolean => this.#defers(since, this.#neededBy);
    this.#timer ??= setTimeout(() => void this.#flushUnless(waits), delay);
  }

  #flushUnless(waits: (oldest: Unsettled) => boolean): Promise<void> {
    this.#writing = this.#writing
      .then(() => this.#write(waits))
      .then(
        (allKnown) => this.#rest(allKnown ? GATHER_FOR : TRY_AGAIN_AFTER),
        (error: unknown) => {
          this.#context.errors.report(error);
          // Outcomes are announced even while Redis is away.
          this.#announce(this.#unsettled);
          this.#rest(TRY_AGAIN_AFTER);
        },
      );
    return this.#writing;
  }

  #rest(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#flushIn(delay);
  }

  #announce(settlements: Iterable<Unsettled>): void {
    const { announcer, id: instance } = this.#context;
    for (const settlement of settlements) {
      const { grant, ending, startedAt, finishedAt, announced } = settlement;
      settlement.announced = true;
      if (!announced)
        announcer.announce(occurrenceOf(grant.ticket, ending, { startedAt, finishedAt, instance }));
    }
  }

  /** Returns whether the store knew every claim. */
  async #write(waits: (oldest: Unsettled) => boolean): Promise<boolean> {
    const { store, id: instance } = this.#context;
    const [oldest] = this.#unsettled;
    const all = oldest && !waits(oldest) ? [...this.#unsettled] : [];
    const missing: Unsettled[] = [];
    for (let first = 0; first < all.length && !waits(all[first]!); first += BATCH_SIZE) {
      const batch = all.slice(first, first + BATCH_SIZE);
      const settling = settleOccurrences(store, instance, batch);
      this.#announce(batch);
      const unknown = new Set(await settling);
      if (batch.some(({ urgent }) => urgent)) this.#onUrgentWritten();
      for (const settlement of batch) {
        // If this instance did not start the action, another instance still may have. So the `lost` record stands.
        if (unknown.has(settlement.id) && settlement.startedAt !== undefined) missing.push(settlement);
        else this.#unsettled.delete(settlement);
      }
    }
    await Promise.all(
      missing.slice(0, BATCH_SIZE).map(async (settlement) => {
        if (!(await restoreMissingClaim(this.#context, settlement.grant))) this.#unsettled.delete(settlement);
      }),
    );
    if (this.size === 0) this.#neededBy = Infinity;
    return missing.length === 0;
  }
}
