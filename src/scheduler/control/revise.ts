import type { FieldChange } from '../../model/audit.ts';
import { toIso } from '../../model/iso.ts';
import type { Limit } from '../../model/limit.ts';
import { Refusal } from '../../model/refusal.ts';
import type { Change, Definition, Pause, TimingChange } from '../../model/schedule.ts';
import { type EncodedEntry, entryFor, entryOn } from '../../store/format/audit.ts';
import type { ScheduleRow, StoredSchedule } from '../../store/format/schedule.ts';
import { type Entry, isLive, loadSchedules } from '../../store/schedules/load.ts';
import { type LimitChange, type Put, putSchedules } from '../../store/schedules/put.ts';
import type { Store } from '../../store/store.ts';
import { encodeLimit, type StoredLimit } from '../../store/waiting/limits.ts';
import { timingKey, timingOf } from '../../timing/timing.ts';
import type { CalendarBook } from './calendar-book.ts';
import { differences } from './difference.ts';
import { type Changes, checkLinks } from './links.ts';
import { recentRecords } from './periods.ts';
import { type EditMoment, REACH, retime } from './retime.ts';

const MOST_TRIES = 20;

/** Builds changes to schedules, against one snapshot of them. */
export class Draft {
  readonly puts: Put[] = [];
  /** Those of the puts whose cursor has yet to be worked out. */
  readonly toRetime: Put[] = [];
  readonly limits: LimitChange[] = [];
  /** For the audit. */
  readonly entries: EncodedEntry[] = [];
  readonly now: number;
  readonly by: string;
  /** Whoever drafts a schedule with a calendar of one's own, or changes a calendar, sets this. */
  calendars: CalendarBook | undefined;

  constructor(now: number, by: string) {
    this.now = now;
    this.by = by;
  }

  define(before: Entry, definition: Definition, source: string): void {
    const live = isLive(before);
    // The rest of the row is state, not definition. So no edit lifts a pause.
    const row: ScheduleRow = {
      ...before.row,
      definition,
      revision: (before.row?.revision ?? before.state?.version ?? 0) + 1,
      source,
      createdAt: before.row?.createdAt ?? this.now,
      updatedAt: this.now,
      updatedBy: this.by,
      deletedAt: undefined,
    };
    const put = this.add(before, row, live ? 'edited' : 'created', { definition });
    const old = before.row?.definition;
    if (!live || timingKey(old!) !== timingKey(definition) || old!.jitter !== definition.jitter)
      this.toRetime.push(put);
  }

  /** With `pauses`, the name is still paused if it is registered again. */
  remove(before: Entry & StoredSchedule, pauses?: Pause[]): void {
    const row = { ...before.row, revision: before.row.revision + 1, deletedAt: this.now, pauses };
    this.toRetime.push(this.add(before, row, 'deleted'));
  }

  defineLimit(
    name: string,
    stored: StoredLimit | undefined,
    { concurrent, rate }: Limit,
    source: string,
  ): void {
    const line = encodeLimit({ concurrent, rate, source, updatedAt: toIso(this.now), updatedBy: this.by });
    this.limits.push({ name, was: stored?.line ?? '', line });
    const changes = differences(
      { concurrent: stored?.view.concurrent, rate: stored?.view.rate },
      { concurrent, rate },
    );
    this.entries.push(entryFor(name, 'limit_set', this.by, { changes }));
  }

  removeLimit({ view: { name }, line }: StoredLimit): void {
    this.limits.push({ name, was: line });
    this.entries.push(entryFor(name, 'limit_deleted', this.by));
  }

  add(before: Entry, row: ScheduleRow, type: Change['type'], details?: Partial<Change>): Put {
    const put = {
      before,
      row,
      change: { type, revision: row.revision, by: this.by, at: toIso(this.now), ...details },
    };
    this.puts.push(put);
    const { definition, from: since, until, tag, note } = details ?? {};
    const changes = definition && before.row && harmlessChanges(before.row.definition, definition);
    this.entries.push(entryOn(before.name, type, this.by, { changes, since, until, tag, note }));
    return put;
  }
}

/** An action or an alert channel may hold a credential anywhere, so of those only the fields are named. */
function harmlessChanges(before: Definition, after: Definition): FieldChange[] {
  return differences(before, after).map((change) =>
    /^(action|alerts)\b/.test(change.field) ? { field: change.field } : change,
  );
}

export interface Revision<Result> {
  result: Result;
  /** By name, for each schedule that got a new timing. */
  timings: Map<string, TimingChange>;
}

/** Loads some schedules, has `edit` draft changes to them, and writes all or none. If they moved meanwhile, it starts over. */
export async function revise<Result>(
  store: Store,
  {
    names,
    by,
    dryRun,
    pathOf = (_, field): string => field,
  }: { names: string[]; by: string; dryRun?: boolean; pathOf?: Changes['pathOf'] },
  edit: (entries: Entry[], draft: Draft) => Result | Promise<Result>,
): Promise<Revision<Result>> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const { entries, ...snapshot } = await loadSchedules(store, names);
    const draft = new Draft(snapshot.now, by);
    const result = await edit(entries.map(withoutUnreadableRow), draft);
    const { puts, limits, calendars } = draft;
    const links = await checkLinks(store, { puts, limits, calendars, pathOf }, snapshot.afterEdits);
    const timings = await retimeAll(store, draft.toRetime, {
      ...snapshot,
      whyMissed: ({ definition }) => `no instance serving the pool "${definition.pool}" claimed it in time`,
    });
    if (dryRun || draft.entries.length === 0) return { result, timings };
    const answer = await putSchedules(store, puts, {
      links,
      validThrough: snapshot.now + REACH,
      entries: draft.entries,
    });
    if (answer === 'written') return { result, timings };
  }
  throw new Refusal(
    'conflict',
    'others kept changing these schedules at the same moment; nothing was written, so try again',
  );
}

async function retimeAll(store: Store, puts: Put[], moment: EditMoment): Promise<Map<string, TimingChange>> {
  const existing = puts.flatMap(({ before: { row, state } }) => (row && state ? { row, state } : []));
  const recent = await recentRecords(store, existing);
  const timings = new Map<string, TimingChange>();
  for (const put of puts) {
    const { name } = put.before;
    const { row, retiming, timing } = retime(put.before, put.row, recent.get(name) ?? [], moment);
    Object.assign(put, { row, retiming });
    if (timing) timings.set(name, (put.change.timing = timing));
  }
  return timings;
}

/** A row whose timing cannot be computed counts as absent, so that registering again repairs it. */
function withoutUnreadableRow(entry: Entry): Entry {
  try {
    if (entry.row) timingOf(entry.row.definition);
    return entry;
  } catch {
    return { ...entry, row: undefined };
  }
}
