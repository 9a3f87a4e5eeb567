import type { Action } from '../../actions/kinds.ts';
import { type Caller, mayOperate, sourceForPut } from '../../model/access.ts';
import { check } from '../../model/check.ts';
import { tag as tagField } from '../../model/fields.ts';
import { toIso } from '../../model/iso.ts';
import type { Occurrence } from '../../model/occurrence.ts';
import type { Page } from '../../model/page.ts';
import { inField, Refusal } from '../../model/refusal.ts';
import { type Change, definitionIn, type Pause } from '../../model/schedule.ts';
import { portionsOf } from '../../model/portions.ts';
import type { StoredSchedule } from '../../store/format/schedule.ts';
import { namesWithTerm, readCatalog, readTags } from '../../store/schedules/catalog.ts';
import { readChanges } from '../../store/schedules/changes.ts';
import { isLive, type Entry } from '../../store/schedules/load.ts';
import { latestRecords } from '../../store/history/records.ts';
import type { Store } from '../../store/store.ts';
import { readUpcoming } from '../../store/schedules/upcoming.ts';
import { parseInstant } from '../../timing/instant.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { withRecoveryAfresh } from '../../timing/recovery.ts';
import { checkSchedules, type Schedule, scheduleSchema } from '../definition.ts';
import { type ApplyResult, applySchedules, type PublicUrl, requireCallbackUrl } from './apply.ts';
import { CalendarBook } from './calendar-book.ts';
import { differences } from './difference.ts';
import { noSuchSchedule, requireLive, requireName, requireSchedule } from './lookup.ts';
import { addPause, liftPauses, pauseFor } from './pauses.ts';
import {
  applyRequest,
  pageQuery,
  pauseRequest,
  resumeRequest,
  scheduleQuery,
  statedSource,
} from './requests.ts';
import { requireOperable } from './permissions.ts';
import type { Draft } from './draft.ts';
import { revise } from './revise.ts';
import { nextToRun, type ScheduleView, viewsOf } from './view.ts';

const PORTION = 500;

/** A test of the current revision, which is undefined when there is no such schedule. */
export type Precondition = (revision: number | undefined) => boolean;

export interface Upcoming {
  schedule: string;
  scheduledFor: string;
  /** Later than `scheduledFor` by the schedule's jitter. */
  startsAt: string;
}

/** What can be done with schedules. Input is checked here, whichever interface it came through. */
export class Schedules {
  readonly #store: Store;
  readonly #publicUrl: PublicUrl;
  readonly #onDefined: (schedules: Schedule[]) => void;

  constructor(store: Store, onDefined: (schedules: Schedule[]) => void, publicUrl?: PublicUrl) {
    this.#publicUrl = publicUrl;
    this.#store = store;
    this.#onDefined = onDefined;
  }

  async get(name: string): Promise<ScheduleView> {
    return (await viewsOf(this.#store, [await requireSchedule(this.#store, name)]))[0]!;
  }

  async list(query: unknown): Promise<Page<ScheduleView>> {
    const { items, nextCursor } = await readCatalog(this.#store, check(scheduleQuery, query));
    return { items: await viewsOf(this.#store, items), nextCursor };
  }

  /** The first few tags that are in use. */
  tags(): Promise<string[]> {
    return readTags(this.#store);
  }

  /** Each schedule's newest records, newest first. */
  async recent(names: string[], count: number): Promise<Occurrence[][]> {
    return (await latestRecords(this.#store, names, count)).map((records) =>
      records.map(({ occurrence }) => occurrence),
    );
  }

  async changes(name: string, query: unknown): Promise<Page<Change<Action>>> {
    const page = check(pageQuery, query);
    const changes = await readChanges(this.#store, requireName(name), page);
    if (changes.items.length === 0 && !page.cursor) throw noSuchSchedule(name);
    return changes as Page<Change<Action>>;
  }

  /** Each schedule's next occurrence, soonest first. Paused and waiting ones are left out. */
  upcoming(query: unknown): Promise<Page<Upcoming>> {
    return readUpcoming(this.#store, check(pageQuery, query), (schedule) => {
      const { definition } = schedule.row;
      const at = schedule.state.cursor?.at;
      if (at === undefined || schedule.wait || nextToRun(schedule, this.#store.clock.now()) !== toIso(at))
        return undefined;
      return {
        schedule: definition.name,
        scheduledFor: toIso(at),
        startsAt: toIso(at + jitterOf(definition)),
      };
    });
  }

  /** Also accepts a schedule as `get` returned it. */
  async put(
    input: object,
    caller: Caller,
    precondition?: Precondition,
  ): Promise<{ created: boolean; schedule: ScheduleView }> {
    if ('masked' in input)
      throw new Refusal(
        'invalid',
        'this schedule was read with a token that sees only a part of it; read it again with a token that may edit it',
      );
    const [given, stated] = [check(scheduleSchema, definitionIn(input)), statedSource(input)];
    const { result: created, timings } = await revise(
      this.#store,
      { names: [given.name], caller },
      async ([entry], draft) => {
        const owner = isLive(entry) ? entry.row.source : undefined;
        const source = sourceForPut(caller, `"${given.name}"`, { stated, owner });
        draft.calendars = await CalendarBook.for(this.#store, [given]);
        const isReadBack = 'updatedAt' in input && isLive(entry);
        const own = isReadBack ? withRecoveryAfresh(given, entry.row.definition) : given;
        const schedule = draft.calendars.pin(own, 'calendar');
        requirePrecondition(entry!, precondition);
        if (isLive(entry) && differences(entry.row.definition, schedule).length === 0) return false;
        requireCallbackUrl(schedule, this.#publicUrl, 'action');
        draft.define(entry!, schedule, source);
        return !isLive(entry);
      },
    );
    this.#onDefined([given]);
    return { created, schedule: { ...(await this.get(given.name)), timing: timings.get(given.name) } };
  }

  async apply(input: unknown, caller: Caller): Promise<ApplyResult> {
    const { prune, asOf, ...request } = check(applyRequest, input);
    const schedules = await checkSchedules(request.schedules);
    const result = await applySchedules(this.#store, {
      ...request,
      schedules,
      asOf: asOf === undefined ? undefined : parseInstant(asOf, 'UTC'),
      caller,
      publicUrl: this.#publicUrl,
      prune: prune ? (): boolean => true : undefined,
    });
    if (!request.dryRun) this.#onDefined(schedules);
    return result;
  }

  async remove(name: string, caller: Caller, precondition?: Precondition): Promise<void> {
    await revise(this.#store, { names: [requireName(name)], caller }, ([entry], draft) => {
      requirePrecondition(requireLive(entry!), precondition);
      draft.remove(requireLive(entry!));
    });
  }

  async pause(name: string, input: unknown, caller: Caller): Promise<ScheduleView> {
    const request = check(pauseRequest, input);
    await revise(this.#store, { names: [requireName(name)], caller }, ([entry], draft) => {
      const schedule = requireLive(entry!);
      addPause(
        draft,
        schedule,
        pauseFor(request, { by: draft.by, now: draft.now, timezone: schedule.row.definition.timezone }),
      );
    });
    return this.get(name);
  }

  async resume(name: string, input: unknown, caller: Caller): Promise<ScheduleView> {
    const request = check(resumeRequest, input);
    await requireOperable(this.#store, caller, requireName(name));
    await revise(this.#store, { names: [requireName(name)], caller }, ([entry], draft) =>
      liftPauses(draft, requireLive(entry!), request),
    );
    return this.get(name);
  }

  /** For the schedules that have the tag now. */
  async pauseTag(tag: string, input: unknown, caller: Caller): Promise<{ schedules: string[] }> {
    const request = check(pauseRequest, input);
    let pause: Pause | undefined;
    const paused = await this.#reviseAll(`tag:${requireTag(tag)}`, caller, (schedule, draft) => {
      addPause(
        draft,
        schedule,
        (pause ??= pauseFor(request, { by: draft.by, now: draft.now, timezone: 'UTC', tag })),
      );
      return true;
    });
    if (paused.schedules.length === 0)
      throw new Refusal(
        'not_found',
        `no schedule ${caller.permissions ? 'of yours ' : ''}has the tag "${tag}"`,
      );
    return paused;
  }

  /** Also for schedules that have since lost the tag. */
  async resumeTag(tag: string, input: unknown, caller: Caller): Promise<{ schedules: string[] }> {
    const request = { ...check(resumeRequest, input), tag };
    return this.#reviseAll(`paused-by:${requireTag(tag)}`, caller, (schedule, draft) =>
      liftPauses(draft, schedule, request),
    );
  }

  /**
   * Edits the schedules with a term, a portion at a time so that firing goes on. Skips any schedule that the caller may
   * not operate. Returns the names for which `edit` returned true.
   */
  async #reviseAll(
    term: string,
    caller: Caller,
    edit: (schedule: Entry & StoredSchedule, draft: Draft) => boolean,
  ): Promise<{ schedules: string[] }> {
    const schedules: string[] = [];
    for (const names of portionsOf(await namesWithTerm(this.#store, term), PORTION)) {
      const { result } = await revise(this.#store, { names, caller }, (entries, draft) =>
        entries.filter(
          (entry) => isLive(entry) && mayOperate(caller, entry.row.source) && edit(entry, draft),
        ),
      );
      schedules.push(...result.map(({ name }) => name));
    }
    return { schedules };
  }
}

function requireTag(tag: string): string {
  return inField('tag', () => check(tagField, tag));
}

function requirePrecondition(entry: Entry, precondition: Precondition | undefined): void {
  const revision = isLive(entry) ? entry.row.revision : undefined;
  if (!precondition || precondition(revision)) return;
  throw new Refusal(
    'precondition',
    `"${entry.name}" ${revision ? `exists, at revision ${revision}` : 'does not exist'}; nothing was changed`,
  );
}
