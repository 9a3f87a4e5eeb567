import { type Caller, mayOperate } from '../../model/access.ts';
import type { LeftOut, PlannedRun } from '../../model/catch-up.ts';
import { toIso } from '../../model/iso.ts';
import { LIMITS } from '../../model/limits.ts';
import { scheduledId } from '../../model/occurrence-id.ts';
import { isUnresolved, mayHaveRun, type Occurrence, type Span, spanOf } from '../../model/occurrence.ts';
import { Refusal } from '../../model/refusal.ts';
import { pauseAt } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import { portionsOf } from '../../model/portions.ts';
import { allHistory, type HistoryQuery } from '../../store/history/history.ts';
import { readReruns } from '../../store/history/records.ts';
import { type Chain, readCatchUpsOf } from '../../store/recovery/catch-ups.ts';
import { namesWithTerm } from '../../store/schedules/catalog.ts';
import { type Entry, isLive, loadSchedules } from '../../store/schedules/load.ts';
import type { Store } from '../../store/store.ts';
import { adviceOn } from './advice.ts';
import type { CurrentSchedule } from './lookup.ts';
import { othersAcrossEdit } from './periods.ts';
import { Stretches } from './stretches.ts';

/** How many schedules, and how many occurrences, are read at once. Firing goes on between portions. */
const PORTION = { schedules: 200, occurrences: 500 };

type Filter = Omit<HistoryQuery, 'limit'>;

export interface Wanted extends Span {
  schedule?: string;
  tag?: string;
  paused?: boolean;
  caller: Caller;
}

/** One occurrence that a catch-up would like to run. */
interface Candidate {
  chain: Chain & { schedule: CurrentSchedule };
  record: Occurrence;
  instant: number;
  others: Occurrence[];
}

/** Works out what a catch-up runs and what it leaves. It writes nothing. */
export class Plan {
  readonly chains: Chain[] = [];
  readonly left: LeftOut[] = [];
  /** The last reset that the plan knows of. */
  resetThrough = 0;
  readonly #store: Store;
  readonly #wanted: Wanted;
  #room = LIMITS.catchUp;

  private constructor(store: Store, wanted: Wanted) {
    this.#store = store;
    this.#wanted = wanted;
  }

  static async make(store: Store, wanted: Wanted): Promise<Plan> {
    const plan = new Plan(store, wanted);
    const { resetThrough } = await loadSchedules(store, []);
    plan.resetThrough = resetThrough;
    const bySchedule = [...Map.groupBy(await plan.#records(), ({ schedule }) => schedule)];
    for (const portion of portionsOf(bySchedule, PORTION.schedules))
      await plan.#addSchedules(new Map(portion));
    return plan;
  }

  /** Oldest first. A tag matches the schedules that have it now, and also the records that had it when written. */
  async #records(): Promise<Occurrence[]> {
    const { schedule, tag, from: since, through: until, paused } = this.#wanted;
    const tagged = tag === undefined ? undefined : new Set(await namesWithTerm(this.#store, `tag:${tag}`));
    const kinds: Filter[] = [{ unresolved: true }];
    if (paused) kinds.push({ trigger: 'schedule', outcome: ['skipped'] });
    const scopes = [{ schedule, tag }, ...scopesOf(tagged, schedule)];

    const records = new Map<string, Occurrence>();
    const read = async (filter: Filter): Promise<void> => {
      for await (const page of allHistory(this.#store, { ...filter, since, until })) {
        for (const record of page) {
          const isWanted = isUnresolved(record) || (record.failure!.code === 'paused' && !record.resolution);
          if (isWanted && (filter.tag === tag || tagged!.has(record.schedule)))
            records.set(record.id, record);
        }
        if (records.size > LIMITS.catchUp) throw tooMany();
      }
    };
    await Promise.all(kinds.flatMap((kind) => scopes.map((scope) => read({ ...kind, ...scope }))));
    if (tagged?.size === 0 && records.size === 0)
      throw new Refusal('not_found', `no schedule has the tag "${tag}"`);
    return [...records.values()].toSorted((a, b) => (a.scheduledFor < b.scheduledFor ? -1 : 1));
  }

  async #addSchedules(records: Map<string, Occurrence[]>): Promise<void> {
    const names = [...records.keys()];
    // The schedules are read before the attempts, so that any later run shows in their count of runs.
    const [{ entries }, catchUps] = await Promise.all([
      loadSchedules(this.#store, names),
      readCatchUpsOf(this.#store, names),
    ]);
    const found = await Promise.all(
      entries.map((entry, index) => this.#candidates(entry, records.get(entry.name)!, catchUps[index])),
    );
    for (const portion of portionsOf(found.flat(), PORTION.occurrences)) await this.#judge(portion);
  }

  async #candidates(entry: Entry, records: Occurrence[], catchUp: string | undefined): Promise<Candidate[]> {
    const obstacle = this.#obstacleTo(entry, catchUp);
    if (!isLive(entry) || obstacle) {
      const reason = `its schedule ${obstacle}`;
      for (const record of records) this.#leave(record, reason);
      return [];
    }
    const chain = { schedule: { ...entry, resetThrough: this.resetThrough }, runs: [], counts: [] };
    const stretches = new Stretches(this.#store, entry.row);
    const chosen = await (entry.state.recovery === 'next'
      ? this.#latest(stretches, records, entry.state.succeededAt)
      : this.#all(stretches, records, chain));
    const others = await othersAcrossEdit(this.#store, entry);
    return chosen.map(([record, instant]) => ({ chain, record, instant, others }));
  }

  /** Why none of a schedule's occurrences is run. It completes "its schedule …". */
  #obstacleTo(entry: Entry, catchUp: string | undefined): string | undefined {
    const { caller, schedule } = this.#wanted;
    if (!isLive(entry)) return 'has been deleted';
    const { source, pauses } = entry.row;
    if (caller.permissions && !mayOperate(caller, source))
      return `belongs to the source "${source}", which is not yours`;
    if (catchUp) return `is in the catch-up ${catchUp}`;
    const isPaused = schedule === undefined && pauseAt(pauses, this.#store.clock.now());
    return isPaused ? 'is paused; resume it, or catch it up by its name' : undefined;
  }

  async #all(stretches: Stretches, records: Occurrence[], chain: Chain): Promise<[Occurrence, number][]> {
    const chosen: [Occurrence, number][] = [];
    for (const record of records) {
      if (record.count !== 1 && mayHaveRun(record)) {
        this.#leave(record, `they may have taken effect (${record.failure!.reason})`);
        continue;
      }
      const instants = await stretches.instants(record, this.#wanted, this.#room + 1);
      if ((this.#room -= instants.length) < 0) throw tooMany();
      const { from, through } = spanOf(record);
      const isWhole = this.#wanted.from <= from && through <= this.#wanted.through;
      if (isWhole && instants.length < (record.count ?? 3))
        this.#leave(record, 'the timing of this stretch is not known any more, so only its ends can be run');
      else if (isWhole && record.count === null)
        chain.counts.push({ id: record.id, through, count: instants.length });
      for (const instant of await stretches.outstanding(record, instants)) chosen.push([record, instant]);
    }
    return chosen;
  }

  async #latest(
    stretches: Stretches,
    all: Occurrence[],
    succeededAt: number,
  ): Promise<[Occurrence, number][]> {
    const records = all.filter((record) => spanOf(record).through >= succeededAt);
    const latest = records.at(-1);
    const instant = latest && (await stretches.lastOutstanding(latest, this.#wanted));
    for (const record of records.filter(isUnresolved)) {
      const count = record.unresolved && record.unresolved - (record === latest && instant ? 1 : 0);
      if (count !== 0)
        this.#leave(
          record,
          'with "recovery: next" only the latest is run, and any success resolves the rest',
          count,
        );
    }
    return latest && instant ? [[latest, instant]] : [];
  }

  async #judge(candidates: Candidate[]): Promise<void> {
    const ids = candidates.map(({ record, instant }) => scheduledId(record.schedule, instant));
    const reruns = await readReruns(this.#store, ids);
    for (const [index, { chain, record, instant, others }] of candidates.entries()) {
      const [id, schedule, scheduledFor] = [ids[index]!, record.schedule, toIso(instant)];
      const original = { id, scheduledFor: instant, record, reruns: reruns[index]!, others };
      const { risk, fromStep } = adviceOn(chain.schedule, original);
      if (risk) {
        this.left.push({ id, schedule, scheduledFor, count: 1, reason: risk });
        continue;
      }
      if (chain.runs.push({ schedule, for: id, scheduledFor, fromStep } satisfies PlannedRun) === 1)
        this.chains.push(chain);
      // Two occurrences of a retimed schedule may be for one period, and then only the first is run.
      if (others.length > 0)
        others.push({ ...record, id, scheduledFor, through: undefined, failure: undefined });
    }
  }

  #leave(
    record: Occurrence,
    reason: string,
    count = isUnresolved(record) ? record.unresolved : record.count,
  ): void {
    const { id, schedule, scheduledFor } = record;
    this.left.push({ id, schedule, scheduledFor, count: count ?? null, reason });
  }
}

/**
 * Where to look for the records of the schedules that have a tag now. A few are read one by one, so that other
 * schedules' records cost nothing. For many, one pass over all records is quicker.
 */
function scopesOf(tagged: Set<string> | undefined, schedule: string | undefined): Filter[] {
  if (!tagged) return [];
  const isOnePass = schedule !== undefined || tagged.size > PORTION.schedules;
  return isOnePass ? [{ schedule }] : [...tagged].map((name) => ({ schedule: name }));
}

function tooMany(): Refusal {
  return new Refusal(
    'too_large',
    `one catch-up takes up to ${amount(LIMITS.catchUp, 'occurrence')}; narrow it by schedule, tag, since or until`,
  );
}
