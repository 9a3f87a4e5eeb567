import type { Ending } from '../../model/occurrence.ts';
import { type Settlement, settleOccurrences } from '../../store/settle.ts';
import type { Grant } from './claimer.ts';
import type { Context } from './context.ts';
import type { Execution } from './executor.ts';
import { restoreForgotten } from './forgotten.ts';
import { occurrenceOf } from './ticket.ts';

const BATCH_SIZE = 500;
const GATHER_FOR = 10;
const TRY_AGAIN_AFTER = 250;

interface Unsettled extends Settlement {
  grant: Grant;
}

/** Logs outcomes and writes them in batches. Each stays in memory until Redis has it. */
export class Settler {
  readonly #context: Context;
  readonly #unsettled = new Set<Unsettled>();
  #unannounced: Unsettled[] = [];
  #timer: NodeJS.Timeout | undefined;
  #writing = Promise.resolve();
  #closed = false;

  constructor(context: Context) {
    this.#context = context;
  }

  get ids(): string[] {
    return [...this.#unsettled].map(({ id }) => id);
  }

  get size(): number {
    return this.#unsettled.size;
  }

  add({ grant, startedAt, run }: Execution, ending: Ending, lingers: boolean): void {
    const finishedAt = Math.max(this.#context.store.clock.now(), startedAt ?? 0);
    const tell =
      (grant.ticket.row.definition.alerts?.output &&
        [ending, ...(ending.steps ?? [])].some(({ output }) => output)) ||
      undefined;
    const settlement = {
      id: grant.ticket.request.id,
      sequence: grant.sequence,
      startedAt,
      finishedAt,
      ending,
      lingers: lingers || undefined,
      tell,
      grant,
    };
    this.#unsettled.add(settlement);
    if (lingers || !run.lingering) this.#unannounced.push(settlement);
    this.#flushIn(GATHER_FOR);
  }

  /** Makes one attempt to write all that has ended so far. Never rejects. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { announcer, id: instance, complaints } = this.#context;
    // Logged before they are written, so that even with Redis away no outcome goes unsaid.
    for (const { grant, ending, startedAt, finishedAt } of this.#unannounced.splice(0)) {
      announcer.announce(occurrenceOf(grant.ticket, ending, { startedAt, finishedAt, instance }));
    }
    this.#writing = this.#writing
      .then(() => this.#write())
      .catch(complaints.make)
      .finally(() => this.#flushIn(TRY_AGAIN_AFTER));
    return this.#writing;
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #flushIn(delay: number): void {
    if (this.#unsettled.size > 0 && !this.#closed) this.#timer ??= setTimeout(() => void this.flush(), delay);
  }

  async #write(): Promise<void> {
    const { store, id: instance } = this.#context;
    const all = [...this.#unsettled];
    const forgotten: Unsettled[] = [];
    for (let first = 0; first < all.length; first += BATCH_SIZE) {
      const batch = all.slice(first, first + BATCH_SIZE);
      const unknown = new Set(await settleOccurrences(store, instance, batch));
      for (const settlement of batch) {
        // That this instance did not start it says nothing of whether another did, so `lost` stands.
        if (unknown.has(settlement.id) && settlement.startedAt !== undefined) forgotten.push(settlement);
        else this.#unsettled.delete(settlement);
      }
    }
    await Promise.all(
      forgotten.slice(0, BATCH_SIZE).map(async (settlement) => {
        if (!(await restoreForgotten(this.#context, settlement.grant))) this.#unsettled.delete(settlement);
      }),
    );
  }
}
