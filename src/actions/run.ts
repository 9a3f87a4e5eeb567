import { parseDuration } from '../model/duration.ts';
import type { Ending, Progress } from '../model/occurrence.ts';
import type { Classify } from '../model/schedule.ts';
import { Capture } from './capture.ts';
import { credentialsIn } from './credentials.ts';
import { Filler, type Identity } from './placeholders.ts';
import type { Secrets } from './secrets.ts';
import { Stop } from './stop.ts';

/** A shorter literal is probably a setting, such as `AUTH=on`. Masking it would garble the output. */
const SHORTEST_CREDENTIAL = 6;

/** The occurrence's span, where the host uses OpenTelemetry. */
export interface Trace {
  /** Such as `traceparent`, by lower-case name. */
  headers: Record<string, string>;
  /** Makes the span the parent of those that `call` starts. */
  within<Value>(call: () => Value): Value;
  /** Stops instrumented clients from tracing `call`. They would send a second `traceparent`, and record secret URLs. */
  without<Value>(call: () => Value): Value;
}

export interface RunOptions {
  /** In milliseconds. Whoever starts the run enforces it, through `within`. */
  timeout: number;
  classify?: Classify;
  fromStep?: string;
  /** The token that the receiver must send with its report on this occurrence. */
  callbackToken?: string;
  trace?: Trace;
  /** Redis's clock. */
  now: () => number;
  /** Resolves once the run's progress is stored, or the run has been stopped. */
  checkpoint?: () => Promise<void>;
}

/** One run of one action: its inputs, and its output so far. */
export class Run {
  readonly action: unknown;
  readonly identity: Identity;
  readonly options: RunOptions;
  readonly fill: Filler;
  readonly stop = new Stop();
  readonly output = new Capture();
  /** Set if the run is recorded as ended but its work cannot be stopped. Settles when the work really ends. */
  lingering: Promise<unknown> | undefined;
  /** Set by an action whose progress is more than its output, such as `steps`. */
  report: (() => Progress) | undefined;
  readonly #secrets: Secrets;

  constructor(action: unknown, identity: Identity, options: RunOptions, secrets: Secrets) {
    this.action = action;
    this.identity = identity;
    this.options = options;
    this.fill = new Filler(identity, secrets);
    this.#secrets = secrets;
  }

  /** Stops the run if `perform` takes longer than `timeout`. */
  async within(timeout: string, perform: () => Promise<Ending>): Promise<Ending> {
    const timer = setTimeout(
      () => this.stop.stop({ code: 'timeout', after: timeout }),
      parseDuration(timeout),
    );
    const ending = await perform();
    clearTimeout(timer);
    return ending;
  }

  /** The secrets and credentials to mask in the run's output and in its failure's reason. */
  hidden(): string[] {
    return [
      ...this.fill.secrets,
      ...credentialsIn(this.action).filter(({ length }) => length >= SHORTEST_CREDENTIAL),
    ];
  }

  progress(): Progress {
    return (
      this.report?.() ?? { output: this.output.length > 0 ? this.output.textSoFar(this.hidden()) : undefined }
    );
  }

  /** Creates the run for one step. The step has its own idempotency key, and stops when this run stops. */
  step(name: string, action: unknown): Run {
    const run = new Run(
      action,
      { ...this.identity, key: `${this.identity.key}/${name}` },
      this.options,
      this.#secrets,
    );
    // A step may print a secret that an earlier step was given, so it masks those too.
    run.fill.secrets.push(...this.fill.secrets);
    this.stop.onStop((cause) => run.stop.stop(cause));
    return run;
  }
}
