import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { SECOND } from '../model/duration.ts';
import { MOST_COUNTED, type Occurrence } from '../model/occurrence.ts';
import { durationOf, latenessOf } from '../model/words.ts';
import { unservedPools } from '../scheduler/control/status.ts';
import type { Engine } from '../scheduler/engine.ts';
import { readCatalog } from '../store/schedules/catalog.ts';
import { surveyOutboxes } from '../store/alerts/outbox.ts';
import { readTotals } from '../store/history/totals.ts';

/** Bounds on the number of series. Handlers may make up any code, and there may be a million schedules. */
const MOST_CODES = 100;
const MOST_SCHEDULES = 1000;
const CHOSEN_TAG = 'metrics';

/** Counters, histograms and `ready` describe this process. Other gauges describe the store, so all instances agree. */
export class Metrics {
  readonly #engine: Engine;
  readonly #registry = new Registry();
  readonly #codes = new Set<string>();
  readonly #occurrences = new Counter({
    name: 'cronce_occurrences_total',
    help: 'Occurrences whose outcome this process decided',
    labelNames: ['outcome', 'class', 'code'],
    registers: [this.#registry],
  });
  readonly #lateness = this.#histogram(
    'lateness',
    'From an instant to its start, jitter included',
    [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300],
  );
  readonly #duration = this.#histogram(
    'duration',
    'From a start to its outcome',
    [0.01, 0.1, 0.5, 1, 5, 15, 60, 300, 1800, 7200],
  );

  constructor(engine: Engine) {
    this.#engine = engine;
    // Start these series at 0, so that Prometheus sees their first occurrence as an increase.
    for (const [outcome, code] of [
      ['missed', 'too_late'],
      ['lost', 'instance_died'],
      ['lost', 'store_reset'],
    ]) {
      this.#occurrences.inc({ outcome, class: 'transient', code }, 0);
    }
    engine.context.announcer.on('finished', (occurrence) => this.#count(occurrence));
  }

  async response(): Promise<Response> {
    const gauges = new Registry();
    const readable = await this.#readStore(gauges).then(
      () => 1,
      () => 0,
    );
    gauge(gauges, 'ready', 'Whether this instance can claim occurrences').set(
      this.#engine.control.ready ? readable : 0,
    );
    const text = `${await this.#registry.metrics()}\n${await gauges.metrics()}`;
    return new Response(text, { headers: { 'content-type': this.#registry.contentType } });
  }

  #histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ name: `cronce_${name}_seconds`, help, buckets, registers: [this.#registry] });
  }

  #count(occurrence: Occurrence): void {
    const { outcome, failure, count } = occurrence;
    if (failure && this.#codes.size < MOST_CODES) this.#codes.add(failure.code);
    const labels = failure
      ? { outcome, class: failure.class, code: this.#codes.has(failure.code) ? failure.code : 'other' }
      : { outcome };
    this.#occurrences.inc(labels, count ?? MOST_COUNTED);
    if (occurrence.startedAt === undefined || outcome === 'lost') return;
    this.#lateness.observe(latenessOf(occurrence)! / SECOND);
    this.#duration.observe(durationOf(occurrence)! / SECOND);
  }

  async #readStore(registry: Registry): Promise<void> {
    const { store } = this.#engine.context;
    const [totals, { owed }, chosen, limits] = await Promise.all([
      readTotals(store),
      surveyOutboxes(store),
      readCatalog(store, { tag: CHOSEN_TAG, limit: MOST_SCHEDULES }),
      this.#engine.control.limits.list({ limit: MOST_SCHEDULES }),
    ]);
    const { items } = chosen.items.length > 0 ? chosen : await readCatalog(store, { limit: MOST_SCHEDULES });

    gauge(registry, 'running', 'Occurrences that are running').set(totals.records.running);
    gauge(registry, 'overdue', 'Starts that are over a second late').set(
      totals.pools.reduce((sum, { overdue }) => sum + overdue, 0),
    );
    gauge(registry, 'waiting', 'Occurrences that are due and wait for something').set(totals.waiting);
    gauge(registry, 'unresolved', 'Occurrences that did not succeed, and that nobody has dealt with').set(
      totals.unresolved.reduce((sum, { count }) => sum + count, 0),
    );
    const running = gauge(registry, 'limit_running', 'Occurrences that hold a place in a limit', ['limit']);
    const waiting = gauge(registry, 'limit_waiting', 'Occurrences that wait for a place in a limit', [
      'limit',
    ]);
    for (const limit of limits.items) {
      running.set({ limit: limit.name }, limit.running);
      waiting.set({ limit: limit.name }, limit.waiting);
    }
    gauge(registry, 'instances', 'Instances with a lease').set(totals.instances.length);
    gauge(registry, 'unserved_pools', 'Pools with schedules and no instance').set(
      unservedPools(totals).length,
    );
    gauge(registry, 'notices_undelivered', 'Notices whose delivery has failed').set(
      owed.reduce((sum, { count, error }) => sum + (error ? count : 0), 0),
    );
    const schedules = gauge(registry, 'schedules', 'Schedules, by health', ['health']);
    for (const [health, count] of Object.entries(totals.schedules)) schedules.set({ health }, count);
    const help = `Of at most ${MOST_SCHEDULES} schedules: those tagged "${CHOSEN_TAG}", or else the first by name`;
    const lastSuccess = gauge(registry, 'last_success_timestamp_seconds', help, ['schedule']);
    for (const { row, state } of items)
      if (state.succeededAt) lastSuccess.set({ schedule: row.definition.name }, state.succeededAt / SECOND);
  }
}

function gauge(registry: Registry, name: string, help: string, labelNames: string[] = []): Gauge {
  return new Gauge({ name: `cronce_${name}`, help, labelNames, registers: [registry] });
}
