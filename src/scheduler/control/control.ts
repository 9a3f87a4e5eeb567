import { LRUCache } from 'lru-cache';
import type { Caller } from '../../model/access.ts';
import type { AuditEntry } from '../../model/audit.ts';
import { check } from '../../model/check.ts';
import { SECOND } from '../../model/duration.ts';
import type { Page } from '../../model/page.ts';
import { Refusal } from '../../model/refusal.ts';
import { readAudit } from '../../store/audit/audit.ts';
import type { Store } from '../../store/store.ts';
import type { Preview } from '../../timing/preview.ts';
import type { Announcer } from '../announcer.ts';
import type { Instance } from '../instance.ts';
import { Calendars } from './calendars.ts';
import { type ReportReply, takeReport } from './callbacks.ts';
import { CatchUps } from './catch-ups.ts';
import { type Forecast, forecast } from './forecast.ts';
import { Limits } from './limits.ts';
import { Occurrences } from './occurrences.ts';
import { preview } from './preview.ts';
import { auditQuery, rewindRequest, spanIn } from './requests.ts';
import { type Rewind, rewind } from './rewind.ts';
import { Schedules } from './schedules.ts';
import { readStatus, type Status } from './status.ts';
import { Tokens } from './tokens.ts';

/** Everything that a person or a program can ask of cronce. The API and the library are thin layers over it. */
export class Control {
  readonly store: Store;
  readonly schedules: Schedules;
  readonly occurrences: Occurrences;
  readonly catchUps: CatchUps;
  readonly limits: Limits;
  readonly calendars: Calendars;
  readonly tokens: Tokens;
  readonly #announcer: Announcer;
  readonly #instance: Instance | undefined;
  readonly #obstacle: () => string | undefined;
  #lastStatus: Status | undefined;
  // Every open dashboard asks again and again, and the answer changes slowly.
  readonly #forecasts = new LRUCache<number, Promise<Forecast>>({ max: 1, ttl: 10 * SECOND });

  constructor(
    store: Store,
    announcer: Announcer,
    instance?: Instance,
    obstacle: () => string | undefined = () => undefined,
  ) {
    this.#obstacle = obstacle;
    this.store = store;
    this.#announcer = announcer;
    this.limits = new Limits(store);
    this.calendars = new Calendars(store);
    this.tokens = new Tokens(store);
    this.schedules = new Schedules(
      store,
      (defined) => instance?.review(defined),
      instance && (instance.publicUrl ?? null),
    );
    this.occurrences = new Occurrences(store, announcer, instance);
    this.catchUps = new CatchUps(store, () => instance?.catchUp());
    this.#instance = instance;
  }

  get ready(): boolean {
    return this.#instance?.ready ?? true;
  }

  preview(input: unknown): Promise<Preview> {
    return preview(this.store, input);
  }

  /** Cached for a few seconds. A new `version`, such as a new count of schedules, forces a fresh forecast. */
  forecast(version: number): Promise<Forecast> {
    const known = this.#forecasts.get(version) ?? forecast(this.store);
    this.#forecasts.set(version, known, { noUpdateTTL: true });
    return known;
  }

  /** Answers even when Redis does not, since that is when people need it. */
  async status(): Promise<Status> {
    let status: Status;
    try {
      status = this.#lastStatus = await readStatus(this.store);
    } catch (error) {
      if (!(error instanceof Refusal) || !this.#lastStatus) throw error;
      const { store } = this.#lastStatus;
      status = {
        ...this.#lastStatus,
        problems: [this.#obstacle() ?? error.message],
        store: { ...store, reachable: false },
      };
    }
    const own = this.#obstacle();
    return own && !status.problems.includes(own)
      ? { ...status, problems: [own, ...status.problems] }
      : status;
  }

  /** From the receiver of an occurrence that finishes later. */
  async report(
    proof: { id: string; token: string },
    readInput: () => Promise<unknown>,
  ): Promise<ReportReply> {
    const reply = await takeReport(this.store, this.#announcer, proof, readInput);
    this.#instance?.openGates();
    return reply;
  }

  async audit(query: unknown): Promise<Page<AuditEntry>> {
    const { since, until, ...filters } = check(auditQuery, query);
    return readAudit(this.store, { ...filters, ...spanIn({ since, until }) });
  }

  rewind(input: unknown, caller: Caller): Promise<Rewind> {
    return rewind(this.store, { ...check(rewindRequest, input), caller });
  }
}
