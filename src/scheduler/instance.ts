import { hostname } from 'node:os';
import { Actions } from '../actions/actions.ts';
import type { ActionSettings } from '../actions/kind.ts';
import { within } from '../process/deadline.ts';
import { Loop } from '../process/loop.ts';
import { VERSION } from '../process/version.ts';
import { ZONE_DATA } from '../timing/zone.ts';
import { followCalendars } from './control/follow-calendars.ts';
import { finishStaged } from './control/staged.ts';
import type { Schedule } from './definition.ts';
import { warningsFor } from './obstacles.ts';
import type { Context } from './context.ts';
import type { Peers } from './firing/intake.ts';
import { Pipeline } from './firing/pipeline.ts';
import { Planner } from './firing/planner.ts';
import { CatchUpRunner } from './upkeep/catch-up.ts';
import { startChainCheck } from './upkeep/chain-check.ts';
import { LeaseKeeper } from './upkeep/lease-keeper.ts';
import { startReporting } from './upkeep/progress.ts';
import { startQueueCheck } from './upkeep/queue-check.ts';
import { startWaking } from './upkeep/waker.ts';
import { startSweeping } from './upkeep/sweep.ts';
import { startTrimming } from './upkeep/retention.ts';
import { ZoneDataKeeper } from './upkeep/zone-data.ts';

/** In a large store, firing begins before all cursors have been checked against the zone data. */
const ZONE_CHECK_LIMIT = 2000;

export interface InstanceOptions {
  pools: string[];
  concurrency: number;
  maxRecords: number;
  actions: ActionSettings;
}

/** The part of a process that fires schedules: it starts and stops the pieces, in the right order. */
export class Instance {
  readonly #context: Context;
  readonly #options: InstanceOptions;
  readonly #actions: Actions;
  readonly #pipeline: Pipeline;
  readonly #leaseKeeper: LeaseKeeper;
  readonly #zoneData: ZoneDataKeeper;
  #planners: Planner[] = [];
  #upkeep: Loop[] = [];
  #waker: Loop | undefined;
  #catchUps: CatchUpRunner | undefined;

  constructor(context: Context, options: InstanceOptions) {
    const { pools, concurrency } = options;
    this.#context = context;
    this.#options = options;
    this.#actions = new Actions(options.actions);
    this.#pipeline = new Pipeline(context, {
      actions: this.#actions,
      concurrency,
      pools,
      peers: (): ReturnType<Peers> => this.#leaseKeeper.peers(),
      onReplan: (): void => this.plan(),
      onGates: (): void => this.openGates(),
    });
    this.#leaseKeeper = new LeaseKeeper(
      context,
      {
        host: hostname(),
        version: VERSION,
        zoneData: ZONE_DATA,
        pools,
        handlers: this.#actions.handlers,
        concurrency,
      },
      this.#pipeline,
    );
    this.#zoneData = new ZoneDataKeeper(context, () => this.#leaseKeeper.peers());
  }

  get publicUrl(): string | undefined {
    return this.#options.actions.publicUrl;
  }

  get ready(): boolean {
    return !this.#leaseKeeper.draining && this.obstacle === undefined;
  }

  /**
   * What keeps this instance from firing. Leases renew even in a full Redis, so only a failed plan shows that it is
   * full.
   */
  get obstacle(): string | undefined {
    return this.#leaseKeeper.obstacle ?? this.#planners.map(({ failure }) => failure).find(Boolean);
  }

  async start(): Promise<void> {
    const [context, pipeline] = [this.#context, this.#pipeline];
    await this.#leaseKeeper.start();
    const firstCheck = this.#zoneData.check().catch(context.errors.report);
    await within(ZONE_CHECK_LIMIT, firstCheck);
    this.#planners = this.#options.pools.map((pool) => new Planner(context, pool, pipeline));
    this.#waker = startWaking(context, this.#options.pools, pipeline);
    this.#catchUps = new CatchUpRunner(context, this.#options, pipeline);
    this.#upkeep = [
      this.#waker,
      this.#catchUps.loop,
      startChainCheck(context, pipeline),
      ...startSweeping(context, pipeline, () => this.plan()),
      startQueueCheck(context, pipeline),
      new Loop(context.lease / 3, context.errors, () => firstCheck.then(() => this.#zoneData.check())),
      // The process that changes a calendar or stages a change normally finishes the work. These loops take over if it
      // dies.
      new Loop(context.lease / 3, context.errors, () =>
        followCalendars(context.store, context.lease, () => !this.#leaseKeeper.draining),
      ),
      new Loop(context.lease / 3, context.errors, () => finishStaged(context.store)),
      startReporting(context, pipeline.executor),
      startTrimming(context, this.#options.maxRecords, pipeline),
    ];
  }

  /** Tries the whole way that an occurrence takes: through BullMQ, and through a claim that Redis confirms. */
  async canClaim(): Promise<boolean> {
    if (!this.ready) return false;
    const { lease } = this.#context;
    const probes = [this.#pipeline.probe(), ...this.#planners.map((planner) => planner.probe(lease / 3))];
    const answers = await within(lease / 2, Promise.all(probes));
    return answers?.every(Boolean) === true && !this.#leaseKeeper.inReset;
  }

  /** Plans now, and not at the next tick: something has just fallen due. */
  plan(): void {
    for (const planner of this.#planners) planner.wake();
  }

  /** Looks at the gates now, and not at the next tick. */
  openGates(): void {
    this.#waker?.wake();
    this.#catchUps?.nudge();
  }

  /** Takes up a new catch-up now, and not at the next tick. */
  catchUp(): void {
    this.#catchUps?.loop.wake();
  }

  /** Logs what would keep schedules that were just registered from working, as far as this instance knows. */
  review(schedules: Schedule[]): void {
    for (const warning of warningsFor(schedules, this.#leaseKeeper.peers())) this.#context.log.warn(warning);
  }

  /** Reads requests to cancel now, and not at the next renewal. */
  checkIn(): void {
    this.#leaseKeeper.wake();
  }

  /** Stops claiming, keeps the lease while running actions finish, and cancels what is left after `drain`. */
  async stop(drain: number, hurry: Promise<void>): Promise<void> {
    this.#leaseKeeper.draining = true;
    this.#zoneData.stop();
    await Promise.all([
      ...this.#planners.map((planner) => planner.stop()),
      ...this.#upkeep.map((loop) => loop.stop()),
      this.#pipeline.stopClaiming().then(() => this.#pipeline.drain(drain, hurry)),
    ]);
    await Promise.all([this.#leaseKeeper.stop(), this.#actions.close()]);
  }
}
