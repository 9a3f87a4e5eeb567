import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';
import { messageOf } from '../../model/refusal.ts';
import { Loop } from '../../process/loop.ts';
import { type InstanceInfo, type Renewal, releaseLease, renewLease } from '../../store/leases/lease.ts';
import { reconcileHoldings } from '../../store/leases/reap.ts';
import type { Context } from '../context.ts';
import type { Peers } from '../firing/intake.ts';
import type { Pipeline } from '../firing/pipeline.ts';
import { storeObstacle } from '../store-obstacle.ts';

const RECONNECT_TIME = 500;
/** The time between renewals while any instance is a newcomer. */
const ASK_AGAIN_AFTER = 50;

export type Profile = Pick<
  InstanceInfo,
  'host' | 'version' | 'zoneData' | 'pools' | 'handlers' | 'concurrency'
>;

/** Holds the instance's lease, and acts on what each renewal brings: cancellations, a new epoch, a lapse. */
export class LeaseKeeper {
  draining = false;
  readonly #context: Context;
  readonly #profile: Profile;
  readonly #pipeline: Pipeline;
  readonly #startedAt: number;
  readonly #interval: number;
  #loop: Loop | undefined;
  #last: Renewal | undefined;
  #renewedAt: number;
  #servingSince: number;
  /** Why the last renewal failed, if it did. */
  #failure: string | undefined;
  #outOfStep = false;

  constructor(context: Context, profile: Profile, pipeline: Pipeline) {
    this.#context = context;
    this.#profile = profile;
    this.#pipeline = pipeline;
    this.#startedAt = this.#servingSince = context.store.clock.now();
    this.#renewedAt = context.store.clock.monotonic();
    this.#interval = Math.min(SECOND, context.lease / 8);
  }

  /** What keeps this instance from claiming, as far as its last renewal tells. */
  get obstacle(): string | undefined {
    const { address, clock, witness } = this.#context.store;
    if (this.#failure) return this.#failure;
    if (!this.#last || this.#overdue) return `Redis at ${address.label} is not answering`;
    if (this.#last.isNewcomer)
      return 'this instance is waiting for another to see that it has joined, or for the lease of a dead one to end';
    return storeObstacle({ ...this.#last, now: clock.now(), writtenAt: witness.seen.writtenAt });
  }

  get inReset(): boolean {
    return this.#context.store.clock.now() <= (this.#last?.resetThrough ?? 0);
  }

  peers(): ReturnType<Peers> {
    const others = this.#last?.instances.filter(({ id }) => id !== this.#context.id) ?? [];
    return {
      instances: this.#failure ? others : [...others, this.#info()],
      hasQuorum: this.#last?.hasQuorum ?? true,
    };
  }

  /** Waits briefly for a live instance to see this newcomer. Does not wait for a dead instance's lease to end. */
  async start(): Promise<void> {
    const { store, errors, log } = this.#context;
    const deadline = store.clock.monotonic() + 2 * SECOND;
    while ((await this.#renew()) && store.clock.monotonic() < deadline);
    if (this.#last!.isNewcomer) log.warn(this.obstacle);
    this.#loop = new Loop(this.#interval, errors, () => this.#renew());
  }

  wake(): void {
    this.#loop?.wake();
  }

  async stop(): Promise<void> {
    await this.#loop?.stop();
    const release = (): Promise<void> => releaseLease(this.#context.store, this.#context.id);
    // Try twice, in case the connection is being made again. Otherwise the other instances wait out the lease.
    await release()
      .catch(() => sleep(RECONNECT_TIME).then(release))
      .catch(this.#context.errors.report);
  }

  get #overdue(): boolean {
    return this.#context.store.clock.monotonic() - this.#renewedAt > this.#context.lease / 2;
  }

  #info(): InstanceInfo {
    const { backlog, executor } = this.#pipeline;
    return {
      id: this.#context.id,
      ...this.#profile,
      running: executor.inHand.size,
      startedAt: this.#startedAt,
      servingSince: this.#servingSince,
      fullAt: backlog.fullAt,
      draining: this.draining,
    };
  }

  /** Returns whether to renew again at once. */
  async #renew(): Promise<boolean> {
    const { store, lease, log, announcer } = this.#context;
    const [previous, epoch] = [this.#last, store.witness.seen.epoch];
    if (this.#failure || this.#overdue || previous?.isNewcomer) this.#servingSince = store.clock.now();
    const renewal = await renewLease(store, this.#info(), lease).catch((error: unknown) => {
      this.#failure = messageOf(error);
      throw error;
    });
    if (this.#failure) log.info(`Redis at ${store.address.label} is back`);
    [this.#last, this.#failure, this.#renewedAt] = [renewal, undefined, store.clock.monotonic()];
    this.#logNews(renewal, previous);
    this.#pipeline.slowTargets.learn(renewal.paces);
    for (const [id, by] of renewal.cancels) this.#pipeline.executor.stop(id, { code: 'cancelled', by });

    this.#outOfStep ||= previous !== undefined && (store.witness.seen.epoch !== epoch || renewal.lapsed);
    if (this.#outOfStep) {
      for (const occurrence of await reconcileHoldings(store, this.#pipeline.holdings()))
        announcer.announce(occurrence);
      this.#outOfStep = false;
    }
    if (renewal.hasNewcomers) await sleep(ASK_AGAIN_AFTER);
    return renewal.hasNewcomers;
  }

  #logNews(renewal: Renewal, previous: Renewal | undefined): void {
    const { store, log } = this.#context;
    const wasReset = previous
      ? renewal.resetAt !== previous.resetAt
      : renewal.resetThrough > store.clock.now();
    if (wasReset) {
      log.error(
        `Redis restarted, failed over or was restored, and may have forgotten claims: what is due up to ${toIso(renewal.resetThrough)} will not start, and is recorded as lost`,
      );
    }
    if (previous && renewal.lapsed) log.warn('this instance was out of touch for longer than its lease');
  }
}
