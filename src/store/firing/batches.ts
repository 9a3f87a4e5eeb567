import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Worker } from 'bullmq';
import { SECOND } from '../../model/duration.ts';
import { within } from '../../process/deadline.ts';
import { patientConnection } from '../redis/connection.ts';
import type { Batch } from './due.ts';
import type { Store } from '../store.ts';

/** Never configurable. A batch that is lost is planned again from the due set, not retried. */
export const ATTEMPTS = 1;

const CLOSE_LIMIT = SECOND;

export interface BatchHandlers {
  /** Must not throw: BullMQ puts a job back for some errors, by their name or message. */
  take: (batch: Batch) => Promise<void>;
  onError: (error: Error) => void;
}

/** One pool's BullMQ queue, with this instance's worker on it. */
export class BatchQueue {
  readonly #closed = new AbortController();
  readonly #queue: Queue<Batch>;
  readonly #worker: Worker<Batch>;

  constructor(store: Store, pool: string, { take, onError }: BatchHandlers) {
    const connection = patientConnection(store.address, this.#closed.signal);
    const shared = { connection, prefix: `${store.prefix}:bull`, skipVersionCheck: true };
    this.#queue = new Queue<Batch>(pool, {
      ...shared,
      defaultJobOptions: { attempts: ATTEMPTS, removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    });
    this.#worker = new Worker<Batch>(pool, (job) => take(job.data), {
      ...shared,
      concurrency: 2,
      maxStalledCount: 0,
      // Seconds that a wait for a job may block: well below the connection's limit on silence.
      drainDelay: 2,
      runRetryDelay: 250,
    });
    connection.on('error', onError);
    this.#queue.on('error', onError);
    this.#worker.on('error', onError);
  }

  async add(batches: Batch[]): Promise<void> {
    await this.#queue.addBulk(batches.map((data) => ({ name: 'batch', data })));
  }

  /** Whether some worker takes an empty batch within `limit`. */
  async probe(limit: number): Promise<boolean> {
    const deadline = performance.now() + limit;
    const { id } = await this.#queue.add('probe', { members: [], through: 0 });
    while (performance.now() < deadline) {
      if (!(await this.#queue.getJob(id!))) return true;
      await sleep(100);
    }
    return false;
  }

  /**
   * Lets the batches in hand finish, then closes by force. BullMQ's graceful close can wait for ever on a connection
   * that was lost, and its timers would keep the process alive.
   */
  async close(): Promise<void> {
    await within(CLOSE_LIMIT, Promise.allSettled([this.#worker.pause()]));
    this.#closed.abort();
    await Promise.allSettled([this.#worker.close(true), this.#queue.close()]);
  }
}
