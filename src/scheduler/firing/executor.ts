import type { Actions } from '../../actions/actions.ts';
import type { Action } from '../../actions/kinds.ts';
import type { Run } from '../../actions/run.ts';
import { type StopCause, stopped } from '../../actions/stop.ts';
import type { Ending } from '../../model/occurrence.ts';
import { tooLate } from '../../model/verdicts.ts';
import type { Clock } from '../../store/redis/clock.ts';
import type { Tracing } from '../tracing.ts';
import type { Grant } from './claimer.ts';
import { identityOf } from './ticket.ts';

/** An occurrence from its grant to its ending. */
export interface Execution {
  grant: Grant;
  /** Absent until the action starts. */
  startedAt?: number;
  /**
   * Present only while the action runs. It is cleared afterwards, because a Map's discarded tables would otherwise keep
   * each run alive past a young-generation collection.
   */
  run?: Run;
  /** A stop that came before the start. */
  forestalled?: StopCause;
  /** The record has ended, but the action could not be made to stop. */
  lingered?: boolean;
  /** The action was not started, and the occurrence is to be queued again. */
  givenBack?: boolean;
}

export interface Hooks {
  /** If the action `lingers`, this is called again when it has really stopped. */
  onEnd: (execution: Execution, ending: Ending, lingers: boolean) => void;
  /** Stores what the action has done so far. */
  checkpoint: (execution: Execution) => Promise<void>;
}

/** Starts granted occurrences, each at most once, and only while its grant is fresh. */
export class Executor {
  /** By id. */
  readonly inHand = new Map<string, Execution>();
  /** Oldest first. */
  readonly unstarted: Execution[] = [];
  readonly #actions: Actions;
  readonly #clock: Clock;
  readonly #now: () => number;
  readonly #hooks: Hooks;
  readonly #tracing: Tracing | undefined;
  #onIdle: (() => void)[] = [];

  constructor(actions: Actions, clock: Clock, hooks: Hooks, tracing?: Tracing) {
    this.#tracing = tracing;
    this.#actions = actions;
    this.#clock = clock;
    this.#now = (): number => clock.now();
    this.#hooks = hooks;
  }

  accept(grants: Grant[]): void {
    for (const grant of grants) {
      const execution = { grant, startedAt: undefined, run: undefined };
      this.inHand.set(grant.ticket.id, execution);
      this.unstarted.push(execution);
    }
  }

  /** Starts the oldest grant, and resolves when its action has stopped. Never rejects. */
  async startNext(): Promise<void> {
    const execution = this.unstarted.shift()!;
    const ending = await (this.#reasonNotToStart(execution) ?? this.#perform(execution));
    const lingering = execution.run?.lingering;
    execution.run = undefined;
    if (lingering) {
      execution.lingered = true;
      this.#hooks.onEnd(execution, ending, true);
      await lingering;
    }
    this.inHand.delete(execution.grant.ticket.id);
    this.#hooks.onEnd(execution, ending, false);
    if (this.inHand.size === 0) for (const resolve of this.#onIdle.splice(0)) resolve();
  }

  /** Gives up the oldest grant. Its ending is recorded only if the occurrence can no longer be queued again. */
  giveBackNext(): void {
    const [next] = this.unstarted;
    next!.givenBack = !next!.forestalled;
    void this.startNext();
  }

  stop(id: string, cause: StopCause): void {
    const execution = this.inHand.get(id);
    if (execution?.run) execution.run.stop.stop(cause);
    else if (execution) execution.forestalled ??= cause;
  }

  idle(): Promise<void> {
    return new Promise((resolve) => (this.inHand.size === 0 ? resolve() : this.#onIdle.push(resolve)));
  }

  #reasonNotToStart({ grant, forestalled, givenBack }: Execution): Ending | undefined {
    if (forestalled) return stopped(forestalled, 'none', 'it did not start');
    if (givenBack) return tooLate('its target asked for a slower pace just as it was about to start');
    if (!grant.confirmed) return tooLate('too few of the replicas of Redis confirmed its claim');
    if (this.#clock.monotonic() < grant.freshUntil) return undefined;
    return tooLate('its instance claimed it, but was held up until it was too late to start');
  }

  #perform(execution: Execution): Promise<Ending> {
    const { ticket, claimedAt } = execution.grant;
    const { row, manual, timeout, callbackToken } = ticket;
    const { action, classify, timeout: after } = row.definition;
    const checkpoint = (): Promise<void> => this.#hooks.checkpoint(execution);
    execution.startedAt = Math.max(this.#now(), claimedAt);
    const trace = this.#tracing?.begin(ticket.id, ticket.name, execution.startedAt);
    const run = this.#actions.newRun(action as Action, identityOf(ticket), {
      timeout,
      classify,
      fromStep: manual?.origin.fromStep,
      callbackToken,
      trace,
      now: this.#now,
      checkpoint,
    });
    execution.run = run;
    const perform = (): Promise<Ending> => this.#actions.perform(action as Action, run);
    return run.within(after, trace ? (): Promise<Ending> => trace.without(perform) : perform);
  }
}
