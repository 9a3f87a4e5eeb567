import { parseDuration } from '../model/duration.ts';
import type { Ending, Progress } from '../model/occurrence.ts';
import type { Classify } from '../model/schedule.ts';
import { Capture } from './capture.ts';
import { credentialsIn } from './credentials.ts';
import { Filler, type Identity } from './placeholders.ts';
import type { Secrets } from './secrets.ts';
import { Stop } from './stop.ts';

/** A shorter literal is more likely a setting, such as `AUTH=on`, and hiding it would garble the output. */
const SHORTEST_CREDENTIAL = 6;

/** The occurrence's span, where the host uses OpenTelemetry. */
export interface Trace {
  /** Such as `traceparent`, by lower-case name. */
  headers: Record<string, string>;
  /** Makes the span the parent of those that `call` starts. */
  within<Value>(call: () => Value): Value;
  /** Keeps instrumented clients from tracing `call`. They would send a second `traceparent`, and record URLs with secrets. */
  without<Value>(call: () => Value): Value;
}

export interface RunOptions {
  /** In milliseconds. Whoever starts the run enforces it, through `within`. */
  timeout: number;
  classify?: Classify;
  fromStep?: string;
  /** Proves a report on this occurrence. */
  callbackToken?: string;
  trace?: Trace;
  /** Redis's clock. */
  now: () => number;
  /** Resolves once the run's progress is stored, or the run has been stopped. */
  checkpoint?: () => Promise<void>;
}

/** One run of one action: what it is told, and what it has to show so far. */
export class Run {
  readonly action: unknown;
  readonly identity: Identity;
  readonly options: RunOptions;
  readonly fill: Filler;
  readonly stop = new Stop();
  readonly output = new Capture();
  /** Set by an action that has ended on the record but cannot be made to stop. */
  lingering: Promise<unknown> | undefined;
  /** Set by an action that has more to show than its output. */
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

  /** What must not appear in its output or its reason. */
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

  /** The run of one of its steps, which has an identity of its own and stops when this does. */
  step(name: string, action: unknown): Run {
    const run = new Run(
      action,
      { ...this.identity, key: `${this.identity.key}/${name}` },
      this.options,
      this.#secrets,
    );
    // One step may print what another was given.
    run.fill.secrets.push(...this.fill.secrets);
    this.stop.onStop((cause) => run.stop.stop(cause));
    return run;
  }
}
