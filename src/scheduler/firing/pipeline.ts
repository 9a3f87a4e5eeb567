import { setTimeout as sleep } from 'node:timers/promises';
import type { Actions } from '../../actions/actions.ts';
import { SECOND } from '../../model/duration.ts';
import type { Ending } from '../../model/occurrence.ts';
import { within } from '../../process/deadline.ts';
import { Loop } from '../../process/loop.ts';
import { type Batch, handBackScript } from '../../store/firing/due.ts';
import type { Holdings } from '../../store/leases/reap.ts';
import type { Clock } from '../../store/redis/clock.ts';
import type { Context } from '../context.ts';
import * as admission from './admission.ts';
import { Backlog } from './backlog.ts';
import { checkpoint } from './checkpoint.ts';
import { Claimer } from './claimer.ts';
import { type Execution, Executor } from './executor.ts';
import { Intake, type Peers } from './intake.ts';
import { Preparer } from './preparer.ts';
import { Settler } from './settler.ts';
import { SlowTargets, wasThrottled } from './slow-down.ts';
import { Starter } from './starter.ts';
import { isGated, type Ticket } from './ticket.ts';

/** At shutdown: for a claim's answer, for stopped actions to end, and for Redis to take the last outcomes. */
const CLAIM_LIMIT = 2 * SECOND;
const STOP_LIMIT = 7 * SECOND;
const SETTLE_LIMIT = 5 * SECOND;

export interface PipelineOptions {
  actions: Actions;
  concurrency: number;
  pools: string[];
  peers: Peers;
  /** Is called when something may be due again at once, as after a recorded stretch or an edit. */
  onReplan: () => void;
  /** Is called when a gate may have opened, or something has begun to wait at one. */
  onGates: () => void;
}

/** An occurrence's path in an instance: load, wait, claim, start, settle. `admission.ts` says when, and how many. */
export class Pipeline {
  readonly backlog: Backlog;
  readonly executor: Executor;
  readonly slowTargets: SlowTargets;
  readonly #context: Context;
  readonly #clock: Clock;
  readonly #intake: Intake;
  readonly #claimer: Claimer;
  readonly #preparer: Preparer;
  readonly #starter: Starter;
  readonly #settler: Settler;
  readonly #claims: Loop;
  readonly #onReplan: () => void;
  readonly #onGates: () => void;
  readonly #probes: ((confirmed: boolean) => void)[] = [];
  #claiming = false;
  #lastClaim = { at: -Infinity, idle: 0, slowStarts: 0 };
  /** The last claim whose grants the executor has. */
  #accepted = 0;
  #open = true;

  constructor(context: Context, { actions, concurrency, pools, peers, onReplan, onGates }: PipelineOptions) {
    this.#context = context;
    this.#clock = context.store.clock;
    this.#onReplan = onReplan;
    this.#onGates = onGates;
    this.slowTargets = new SlowTargets(this.#clock);
    this.#intake = new Intake(context, actions, pools, peers);
    this.#preparer = new Preparer(actions, this.#clock);
    this.backlog = new Backlog(this.#clock, concurrency, {
      onDue: (): void => this.#claims.wake(),
      onNear: (tickets, dueAt): void =>
        void this.#preparer
          .prepare(this.slowTargets.pace(tickets), dueAt, this.backlog.free)
          .catch(context.errors.report),
    });
    this.#claimer = new Claimer(context);
    this.executor = new Executor(
      actions,
      this.#clock,
      {
        onEnd: (...ended): void => this.#settle(...ended),
        checkpoint: (execution): Promise<void> => checkpoint(context, execution),
      },
      context.tracing,
    );
    this.#starter = new Starter({
      clock: this.#clock,
      executor: this.executor,
      slowTargets: this.slowTargets,
      load: (): admission.Load => this.load,
      onStarted: (): void => {
        if (this.backlog.lanes.size > 0 && admission.mayClaim(this.load, this.#clock.monotonic()))
          this.#claims.wake();
      },
    });
    this.#settler = new Settler(
      context,
      (since, neededBy) => this.defers('settling', since, neededBy),
      () => (onGates(), onReplan()),
    );
    this.#claims = new Loop(SECOND, context.errors, () => this.#claim());
  }

  get load(): admission.Load {
    const { free, early, lanes } = this.backlog;
    const { unstarted } = this.executor;
    return {
      free,
      early,
      lanes,
      claiming: this.#claiming,
      lastClaim: this.#lastClaim,
      unstarted: { count: unstarted.length, since: unstarted[0]?.grant.answeredAt ?? Infinity },
      running: this.#starter.running,
      spares: this.#preparer.spares,
      beat: this.#starter.beat,
      idle: performance.nodeTiming.idleTime,
    };
  }

  /** Whether a chore is to wait for a burst. Both instants are by the monotonic clock. */
  defers(chore: admission.Chore, since: number, neededBy?: number): boolean {
    return admission.defers(this.load, this.#clock.monotonic(), chore, since, neededBy);
  }

  /** Takes in a batch from BullMQ. */
  async take(pool: string, batch: Batch): Promise<void> {
    while (this.#open && !admission.mayLoad(this.load)) await sleep(20);
    await this.#admit(await this.#intake.load(pool, batch));
  }

  async #admit(tickets: Ticket[]): Promise<void> {
    const { own, foreign } = await this.#intake.sort(tickets);
    if (this.#open) this.backlog.add(own);
    await this.#handBack(this.#open ? foreign : [...own, ...foreign]);
  }

  /**
   * Records the overdue members that can no longer start. This works for any pool, even one that is not served here.
   */
  async closeOverdue(pool: string, members: string[]): Promise<void> {
    const tickets = await this.#intake.load(pool, { members, through: this.#clock.now() });
    if (this.#open) this.backlog.add(tickets.filter(({ verdict }) => verdict));
  }

  /** Waits for a claim to be answered, and sends an empty claim if need be. Resolves to whether Redis confirmed it. */
  probe(): Promise<boolean> {
    this.#claims.wake();
    return new Promise((resolve) => this.#probes.push(resolve));
  }

  holdings(): Holdings {
    const running = [...this.executor.inHand].map(
      ([
        id,
        {
          grant: {
            claimedAt,
            ticket: { request },
          },
        },
      ]) => [id, { deadline: claimedAt + request.heldFor, limits: request.limits }] as const,
    );
    return {
      instance: this.#context.id,
      sequence: this.#accepted,
      running: Object.fromEntries(running),
      unsettled: this.#settler.ids,
    };
  }

  /** Gives what is unclaimed back to the other instances. */
  async stopClaiming(): Promise<void> {
    this.#open = false;
    this.#claimer.stop();
    const stopped = this.#claims.stop();
    await this.#handBack(this.backlog.clear()).catch(this.#context.errors.report);
    await within(CLAIM_LIMIT, stopped);
    this.#claimer.giveUp();
  }

  /** Lets running actions finish for up to `limit`, or until `hurry`; stops the rest; and settles. */
  async drain(limit: number, hurry: Promise<void>): Promise<void> {
    const { executor } = this;
    await within(limit, Promise.race([executor.idle(), hurry]));
    for (const id of executor.inHand.keys()) executor.stop(id, { code: 'shutdown' });
    await within(STOP_LIMIT, executor.idle());
    await this.#settler.close(SETTLE_LIMIT);
    const unsaved =
      this.#settler.size + [...executor.inHand.values()].filter(({ lingered }) => !lingered).length;
    if (unsaved > 0)
      this.#context.log.error(
        `the outcomes of ${unsaved} occurrences did not reach Redis, and will read "lost"`,
      );
  }

  /** Returns whether there was anything to claim, or how soon to look again at what has to wait for a trial. */
  async #claim(): Promise<boolean | number> {
    const now = this.#clock.monotonic();
    const tickets = this.slowTargets.pace(this.backlog.take(admission.nextClaim(this.load, now)));
    const probes = this.#probes.splice(0);
    if (tickets.length === 0 && probes.length === 0)
      return this.backlog.lanes.size > 0 && admission.TRIAL.length / 5;
    this.#lastClaim = {
      at: now,
      idle: this.load.idle,
      slowStarts: tickets.filter(({ target }) => target?.slowToStart).length,
    };
    // Settle first: Redis may not know yet that a previous occurrence has ended here, or that a target has refused
    // work.
    if (this.#settler.size > 0 && tickets.some(({ mayOverlap, pace }) => mayOverlap || pace))
      await this.#settler.flush();

    this.#claiming = true;
    const { grants, again, others, behind, waiting, confirmed } = await this.#claimer.claim(tickets);
    this.#claiming = false;
    for (const resolve of probes) resolve(confirmed);
    this.executor.accept(grants);
    this.#accepted = this.#claimer.sequence;
    this.#starter.start();

    for (const ticket of others) this.backlog.vacate(ticket);
    await this.#handBack(again);
    if (tickets.some(isGated)) this.#onGates();
    if (behind.length > 0) await this.#admit(await this.#intake.loadNext(behind));
    if (others.length > waiting) this.#onReplan();
    return true;
  }

  #settle(execution: Execution, ending: Ending, lingers: boolean): void {
    const { ticket } = execution.grant;
    if (wasThrottled(ending)) this.slowTargets.noteRefusal(ticket);
    this.#settler.add(execution, ending, lingers);
    if (!lingers) this.backlog.vacate(ticket);
  }

  async #handBack(tickets: Ticket[]): Promise<void> {
    for (const [pool, group] of Map.groupBy(tickets, ({ request }) => request.pool))
      await this.#context.store.run(handBackScript, { pool, members: group.map(({ member }) => member) });
  }
}
