import type { Ending } from '../model/occurrence.ts';
import { messageOf } from '../model/refusal.ts';
import { ActionError } from './action-error.ts';
import { reclassify } from './classify.ts';
import type { ActionSettings, Crowd, Runner } from './kind.ts';
import { type Action, kindOf } from './kinds.ts';
import { mask } from './mask.ts';
import { partsOf } from './parts.ts';
import { Filler, type Identity } from './placeholders.ts';
import { Run, type RunOptions } from './run.ts';
import { Secrets } from './secrets.ts';

const LONGEST_REASON = 1000;

/** Runs actions of every kind, and turns whatever happens into an ending with no secret in it. */
export class Actions {
  /** The names of the handlers that this process has. */
  readonly handlers: string[];
  readonly #settings: ActionSettings;
  readonly #secrets: Secrets;
  readonly #runners = new Map<Action['type'], Promise<Runner<Action>>>();

  constructor(settings: ActionSettings) {
    this.handlers = Object.keys(settings.handlers ?? {});
    this.#settings = settings;
    this.#secrets = new Secrets(settings.env, settings.secretsDir);
  }

  /** Loads the runner for an action's kind. Calling this early saves the action's start from waiting for the load. */
  runnerFor(action: Action): Promise<Runner<Action>> {
    let runner = this.#runners.get(action.type);
    if (!runner) {
      runner = kindOf(action).open(this.#settings, (step, run) => this.perform(step, run));
      this.#runners.set(action.type, runner);
    }
    return runner;
  }

  /** Gets ready for actions that will start at one instant. Returns how many connections will be open for them. */
  async prepare(
    runs: { action: Action; identity: Identity }[],
    when: Omit<Crowd<Action>, 'actions'>,
  ): Promise<number> {
    const firsts = runs.map(({ action, identity }) => ({
      action: partsOf(action)[0]!,
      identity,
      fill: new Filler(identity, this.#secrets),
    }));
    let spares = 0;
    for (const actions of Map.groupBy(firsts, ({ action }) => action.type).values())
      spares += (await this.runnerFor(actions[0]!.action)).prepare?.({ ...when, actions }) ?? 0;
    return spares;
  }

  newRun(action: Action, identity: Identity, options: RunOptions): Run {
    return new Run(action, identity, options, this.#secrets);
  }

  /** Never rejects. */
  async perform(action: Action, run: Run): Promise<Ending> {
    let ending: Ending;
    try {
      ending = await (await this.runnerFor(action)).run(action, run);
    } catch (error) {
      const known =
        error instanceof ActionError ? error : new ActionError(messageOf(error), { class: 'unknown' });
      ending = { outcome: 'failed', failure: known.failure };
    }
    return reclassify(withoutSecrets(ending, run), run.options.classify);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#runners.values()].map(async (runner) => (await runner).close?.()));
  }
}

function withoutSecrets(ending: Ending, run: Run): Ending {
  const { failure } = ending;
  if (!failure && run.output.length === 0) return ending;
  const hidden = run.hidden();
  return {
    ...ending,
    failure: failure && { ...failure, reason: mask(failure.reason, hidden).slice(0, LONGEST_REASON) },
    output: run.output.text(hidden) || undefined,
  };
}
