import type * as OpenTelemetry from '@opentelemetry/api';
import type { Trace } from '../actions/run.ts';
import type { Occurrence } from '../model/occurrence.ts';
import { VERSION } from '../process/version.ts';

type Api = typeof OpenTelemetry;

/** The key by which the SDK's instrumentations are told to make no span. */
const SUPPRESS = 'OpenTelemetry SDK Context Key SUPPRESS_TRACING';

/** One OpenTelemetry span for each occurrence. Until the host registers an SDK, the API's spans do nothing. */
export class Tracing {
  readonly #api: Api;
  readonly #tracer: OpenTelemetry.Tracer;
  /** By id: the spans of the occurrences that started here, and have no outcome yet. */
  readonly #open = new Map<string, OpenTelemetry.Span>();

  private constructor(api: Api) {
    this.#api = api;
    this.#tracer = api.trace.getTracer('cronce', VERSION);
  }

  /** Nothing if the optional package is not installed. */
  static async load(): Promise<Tracing | undefined> {
    const api = await import('@opentelemetry/api').catch(() => undefined);
    return api && new Tracing(api);
  }

  begin(id: string, schedule: string, startedAt: number): Trace | undefined {
    const { context, createContextKey, propagation, ROOT_CONTEXT, trace } = this.#api;
    const span = this.#span(schedule, startedAt);
    if (!trace.isSpanContextValid(span.spanContext())) return undefined;
    this.#open.set(id, span);
    const [own, headers] = [trace.setSpan(ROOT_CONTEXT, span), {}];
    propagation.inject(own, headers);
    return {
      headers,
      within: (call) => context.with(own, call),
      without: (call) => context.with(ROOT_CONTEXT.setValue(createContextKey(SUPPRESS), true), call),
    };
  }

  /** An occurrence that did not start here gets its span now. */
  end(occurrence: Occurrence): void {
    const { id, schedule, scheduledFor, trigger, outcome, failure, count } = occurrence;
    const finishedAt = Date.parse(occurrence.finishedAt!);
    const span = this.#open.get(id) ?? this.#span(schedule, finishedAt);
    this.#open.delete(id);
    if (!span.isRecording()) return;
    span.setAttributes({
      'cronce.occurrence.id': id,
      'cronce.schedule': schedule,
      'cronce.scheduled_for': scheduledFor,
      'cronce.trigger': trigger,
      'cronce.outcome': outcome,
      'cronce.count': count ?? undefined,
      'cronce.failure.class': failure?.class,
      'cronce.failure.effect': failure?.effect,
      'error.type': failure?.code,
    });
    if (failure && outcome !== 'skipped' && outcome !== 'cancelled')
      span.setStatus({ code: this.#api.SpanStatusCode.ERROR, message: failure.reason });
    span.end(new Date(finishedAt));
  }

  /**
   * Ends the span here. The receiver reports the outcome later, and the instance that gets the report makes a new span.
   */
  handOver(occurrence: Occurrence): void {
    this.end({ ...occurrence, outcome: 'running' });
  }

  #span(schedule: string, at: number): OpenTelemetry.Span {
    return this.#tracer.startSpan(schedule, { root: true, startTime: new Date(at) });
  }
}
