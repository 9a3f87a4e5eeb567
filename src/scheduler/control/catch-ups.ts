import { randomBytes } from 'node:crypto';
import { type Caller, mayOperate } from '../../model/access.ts';
import type { CatchUp, CatchUpPlan, PlannedRun } from '../../model/catch-up.ts';
import { check } from '../../model/check.ts';
import { toIso } from '../../model/iso.ts';
import type { Page } from '../../model/page.ts';
import { Refusal } from '../../model/refusal.ts';
import { listCatchUps, readCatchUp, startCatchUp, stopCatchUp } from '../../store/recovery/catch-ups.ts';
import type { Store } from '../../store/store.ts';
import { Plan } from './catch-up-plan.ts';
import { requireKnown } from './lookup.ts';
import { requireOperable } from './permissions.ts';
import { catchUpRequest, pageQuery, spanIn } from './requests.ts';

const OVERTAKEN =
  'while this was being planned, its schedule was changed or run by somebody else, or Redis was reset';

/** What can be done with catch-ups. Once one has started, the instances carry it on from the store. */
export class CatchUps {
  readonly #store: Store;
  readonly #onStarted: () => void;

  constructor(store: Store, onStarted: () => void) {
    this.#store = store;
    this.#onStarted = onStarted;
  }

  async start(input: unknown, caller: Caller): Promise<CatchUpPlan> {
    const { dryRun, schedule, tag, paused, ...request } = check(catchUpRequest, input);
    await requireKnown(this.#store, schedule);
    await requireOperable(this.#store, caller, schedule);
    const { since, until } = spanIn(request);
    const wanted = {
      schedule,
      tag,
      paused,
      caller,
      from: since ?? 0,
      through: until ?? Math.max(this.#store.clock.now(), since ?? 0),
    };
    const startedAt = toIso(this.#store.clock.now());
    const plan = await Plan.make(this.#store, wanted);
    const runs = plan.chains.flatMap((chain) => chain.runs);
    if (dryRun || runs.length === 0) return { runs: oldestFirst(runs), left: oldestFirst(plan.left) };

    const id = randomBytes(5).toString('hex');
    for (const run of runs) run.id = run.for.replace('@', `@manual-${id}-`);
    const scope = { schedule, tag, since: isoOf(since), until: isoOf(until), paused: paused || undefined };
    const refused = await startCatchUp(this.#store, { id, by: caller.name, startedAt, ...scope }, plan);
    this.#onStarted();
    const overtaken = [...refused].map((run) => ({
      id: run.for,
      schedule: run.schedule,
      scheduledFor: run.scheduledFor,
      count: 1,
      reason: OVERTAKEN,
    }));
    return {
      id: refused.size < runs.length ? id : undefined,
      runs: oldestFirst(runs.filter((run) => !refused.has(run))),
      left: oldestFirst([...plan.left, ...overtaken]),
    };
  }

  list(query: unknown): Promise<Page<CatchUp>> {
    return listCatchUps(this.#store, check(pageQuery, query));
  }

  async get(id: string): Promise<CatchUp> {
    const found = /^\w{1,40}$/.test(id) && (await readCatchUp(this.#store, id));
    if (!found) throw new Refusal('not_found', `there is no catch-up with the id "${id.slice(0, 200)}"`);
    return found;
  }

  /** Runs that have started are left to finish. */
  async stop(id: string, caller: Caller): Promise<CatchUp> {
    const catchUp = await this.get(id);
    // A catch-up that is not for a single schedule may span sources.
    if (catchUp.schedule === undefined && catchUp.by !== caller.name && !mayOperate(caller, undefined))
      throw new Refusal(
        'forbidden',
        `${catchUp.by} started this catch-up, and it may run schedules that are not yours`,
      );
    await requireOperable(this.#store, caller, catchUp.schedule);
    await stopCatchUp(this.#store, catchUp, caller.name);
    return this.get(id);
  }
}

function isoOf(instant: number | undefined): string | undefined {
  return instant === undefined ? undefined : toIso(instant);
}

function oldestFirst<Item extends Pick<PlannedRun, 'scheduledFor'>>(items: Item[]): Item[] {
  return items.toSorted(
    (a, b) => Number(a.scheduledFor > b.scheduledFor) - Number(a.scheduledFor < b.scheduledFor),
  );
}
