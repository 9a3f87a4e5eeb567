import type { Caller } from '../../model/access.ts';
import { check } from '../../model/check.ts';
import { toIso } from '../../model/iso.ts';
import {
  isFinished,
  mayHaveRun,
  type Occurrence,
  type RerunAdvice,
  type StretchItem,
} from '../../model/occurrence.ts';
import type { Page } from '../../model/page.ts';
import { Refusal, refuseFields } from '../../model/refusal.ts';
import type { Waiting } from '../../model/waiting.ts';
import { readCallback } from '../../store/firing/callbacks.ts';
import { cancelOccurrence, readCancel } from '../../store/firing/manual.ts';
import { readHistory } from '../../store/history/history.ts';
import { readReruns, writeNote } from '../../store/history/records.ts';
import { badCursor, scanPage } from '../../store/redis/range.ts';
import { isLive, loadSchedules } from '../../store/schedules/load.ts';
import type { Store } from '../../store/store.ts';
import { listWaiting, readWaits } from '../../store/waiting/waiting.ts';
import type { Announcer } from '../announcer.ts';
import type { Instance } from '../instance.ts';
import { acknowledge, acknowledgeAll, type Acknowledgement, stretchesOf } from './acknowledge.ts';
import { adviceOn } from './advice.ts';
import { requireName, requireRecord } from './lookup.ts';
import { requireOperable } from './permissions.ts';
import { requestRun } from './manual-run.ts';
import { findOriginal } from './original.ts';
import {
  ackAllRequest,
  ackRequest,
  noteRequest,
  occurrenceQuery,
  pageQuery,
  runRequest,
  spanIn,
} from './requests.ts';

/** The manual runs that stood in for an occurrence. For a rerun, the other runs for the same original. */
export interface Reruns extends Page<Occurrence> {
  /** Absent while the occurrence is unfinished, and after its schedule was deleted. */
  advice?: RerunAdvice;
}

/** What can be done with occurrences. */
export class Occurrences {
  readonly #store: Store;
  readonly #announcer: Announcer;
  /** Used only to wake the instance, so that work for this process need not wait for its next tick. */
  readonly #instance: Instance | undefined;

  constructor(store: Store, announcer: Announcer, instance: Instance | undefined) {
    this.#store = store;
    this.#announcer = announcer;
    this.#instance = instance;
  }

  async list(query: unknown): Promise<Page<Occurrence>> {
    const { since, until, ...filters } = check(occurrenceQuery, query);
    const page = await readHistory(this.#store, { ...filters, ...spanIn({ since, until }) });
    const harmless = filters.unresolved
      ? page.items.filter((record) => record.count === 1 && !mayHaveRun(record))
      : [];
    const reruns =
      harmless.length > 0
        ? await readReruns(
            this.#store,
            harmless.map(({ id }) => id),
          )
        : [];
    for (const [index, record] of harmless.entries())
      if (reruns[index]!.some(({ record: run }) => !run || (isFinished(run.outcome) && mayHaveRun(run))))
        record.rerunInDoubt = true;
    return page;
  }

  async get(id: string): Promise<Occurrence> {
    const { occurrence } = await requireRecord(this.#store, id);
    if (occurrence.outcome === 'pending')
      return { ...occurrence, waiting: (await readWaits(this.#store, [id]))[0]?.waiting };
    if (occurrence.outcome !== 'running') return occurrence;
    const callback = await readCallback(this.#store, id);
    const cancelledBy = callback?.cancelledBy ?? (await readCancel(this.#store, occurrence.instance!, id));
    return { ...occurrence, reportBy: callback && toIso(callback.deadline), cancelledBy };
  }

  /** The occurrences that a record stands for, oldest first. */
  async stretch(id: string, query: unknown): Promise<Page<StretchItem>> {
    const page = check(pageQuery, query);
    const { occurrence } = await requireRecord(this.#store, id);
    if (occurrence.trigger === 'manual')
      throw new Refusal('not_found', `${id} is a manual run, not a stretch`);
    const stretches = await stretchesOf(this.#store, occurrence.schedule);
    return scanPage(page, async (after, count) => {
      const from = after === undefined ? 0 : Date.parse(after) + 1;
      if (Number.isNaN(from)) throw badCursor();
      const items = await stretches.items(occurrence, { from, through: Infinity }, count);
      return items.map((item) => [item.scheduledFor, item]);
    });
  }

  waiting(query: unknown): Promise<Page<Waiting>> {
    return listWaiting(this.#store, check(pageQuery, query));
  }

  /** `id` may be that of any instant in a stretch. */
  async reruns(id: string): Promise<Reruns> {
    return this.rerunsOf({ ...(await this.get(id)), id });
  }

  async rerunsOf(occurrence: Occurrence): Promise<Reruns> {
    const { id, schedule: name, for: original = id } = occurrence;
    const { entries, resetThrough } = await loadSchedules(this.#store, [name]);
    const [reruns = []] = await readReruns(this.#store, [original]);
    const items = reruns.flatMap(({ record }) => (record?.for && record.id !== id ? record : []));
    const [entry] = entries;
    const schedule = isLive(entry) && isFinished(occurrence.outcome) && { ...entry, resetThrough };
    const advice = schedule ? adviceOn(schedule, await findOriginal(this.#store, schedule, id)) : undefined;
    return { items, nextCursor: null, advice };
  }

  async run(name: string, input: unknown, caller: Caller, key?: string): Promise<Occurrence> {
    const request = { ...check(runRequest, input), by: caller.name, key };
    await requireOperable(this.#store, caller, requireName(name));
    const occurrence = await requestRun(this.#store, name, request);
    this.#instance?.plan();
    return occurrence;
  }

  /** A running occurrence is still `running` in the reply: its instance stops it, and records how it ended. */
  async cancel(id: string, caller: Caller): Promise<Occurrence> {
    const cancellation = await cancelOccurrence(
      this.#store,
      (await this.#operable(id, caller)).id,
      caller.name,
    );
    const occurrence = await this.get(id);
    if (cancellation === 'asked') this.#instance?.checkIn();
    else if (cancellation === 'closed') this.#announcer.announce(occurrence);
    else throw new Refusal('conflict', `${id} has already finished: ${occurrence.outcome}`);
    return occurrence;
  }

  async note(id: string, input: unknown, caller: Caller): Promise<Occurrence> {
    const { note: text, seen } = check(noteRequest, input);
    for (;;) {
      const occurrence = await this.#operable(id, caller);
      const { note: old } = occurrence;
      if (occurrence.failure?.code === 'corrupt')
        throw new Refusal('conflict', `the record of ${id} cannot be read`);
      if (old && seen !== undefined && seen !== old.at && old.text !== text) {
        const message = `${old.by} has written a note since you looked: "${old.text}". Save again to replace it`;
        throw refuseFields([{ field: 'note', message }], 'conflict');
      }
      if (
        await writeNote(this.#store, occurrence, {
          text,
          by: caller.name,
          at: toIso(this.#store.clock.now()),
        })
      )
        return this.get(id);
    }
  }

  async ack(id: string, input: unknown, caller: Caller): Promise<Occurrence> {
    const request = { ...check(ackRequest, input), by: caller.name };
    await this.#operable(id, caller);
    await acknowledge(this.#store, id, request);
    return this.get(id);
  }

  ackAll(input: unknown, caller: Caller): Promise<Acknowledgement> {
    return acknowledgeAll(this.#store, check(ackAllRequest, input), caller);
  }

  async #operable(id: string, caller: Caller): Promise<Occurrence> {
    const { occurrence } = await requireRecord(this.#store, id);
    await requireOperable(this.#store, caller, occurrence.schedule);
    return occurrence;
  }
}
