import type { Ending } from '../model/occurrence.ts';
import { messageOf } from '../model/refusal.ts';
import type { Classify } from '../model/schedule.ts';
import { ActionError } from './action-error.ts';
import { Capture } from './capture.ts';
import { reclassify } from './classify.ts';
import { credentialsIn } from './credentials.ts';
import type { ActionSettings, Run, Runner } from './kind.ts';
import { type Action, kindOf } from './kinds.ts';
import { mask } from './mask.ts';
import { Filler, type Identity } from './placeholders.ts';
import { Secrets } from './secrets.ts';
import { Stop } from './stop.ts';

const LONGEST_REASON = 1000;
/** A shorter literal is more likely a setting, such as `AUTH=on`, and hiding it would garble the output. */
const SHORTEST_CREDENTIAL = 6;

/** Runs actions of every kind, and turns whatever happens into an ending with no secret in it. */
export class Actions {
  readonly #settings: ActionSettings;
  readonly #secrets: Secrets;
  readonly #runners = new Map<Action['type'], Promise<Runner<Action>>>();

  constructor(settings: ActionSettings) {
    this.#settings = settings;
    this.#secrets = new Secrets(settings.env, settings.secretsDir);
  }

  /** Loads what an action needs, so that its start need not wait for that. */
  runnerFor(action: Action): Promise<Runner<Action>> {
    let runner = this.#runners.get(action.type);
    if (!runner) this.#runners.set(action.type, (runner = kindOf(action).open(this.#settings)));
    return runner;
  }

  newRun(identity: Identity): Run {
    return { identity, fill: new Filler(identity, this.#secrets), stop: new Stop(), output: new Capture() };
  }

  /** Never rejects. */
  async perform(action: Action, run: Run, classify?: Classify): Promise<Ending> {
    let ending: Ending;
    try {
      ending = await (await this.runnerFor(action)).run(action, run);
    } catch (error) {
      const known =
        error instanceof ActionError ? error : new ActionError(messageOf(error), { class: 'unknown' });
      ending = { outcome: 'failed', failure: known.failure };
    }
    return reclassify(withoutSecrets(ending, action, run), classify);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#runners.values()].map(async (runner) => (await runner).close?.()));
  }
}

function withoutSecrets(ending: Ending, action: Action, { fill, output }: Run): Ending {
  const { failure } = ending;
  if (!failure && output.length === 0) return ending;
  const secrets = [
    ...fill.secrets,
    ...credentialsIn(action).filter(({ length }) => length >= SHORTEST_CREDENTIAL),
  ];
  return {
    ...ending,
    failure: failure && { ...failure, reason: mask(failure.reason, secrets).slice(0, LONGEST_REASON) },
    output: output.text(secrets) || undefined,
  };
}
