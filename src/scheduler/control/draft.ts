import { mayHoldCredential } from '../../actions/harmless.ts';
import type { Caller } from '../../model/access.ts';
import type { FieldChange } from '../../model/audit.ts';
import { toIso } from '../../model/iso.ts';
import type { Limit } from '../../model/limit.ts';
import type { Change, Definition, Pause } from '../../model/schedule.ts';
import { type EncodedEntry, entryFor, entryOn } from '../../store/format/audit.ts';
import type { ScheduleRow, StoredSchedule } from '../../store/format/schedule.ts';
import { type Entry, isLive } from '../../store/schedules/load.ts';
import type { LimitChange, Put } from '../../store/schedules/put.ts';
import { encodeLimit, type StoredLimit } from '../../store/waiting/limits.ts';
import { timingKey } from '../../timing/timing.ts';
import type { CalendarBook } from './calendar-book.ts';
import { differences } from './difference.ts';

/** Builds changes to schedules, against one snapshot of them. */
export class Draft {
  readonly puts: Put[] = [];
  readonly limits: LimitChange[] = [];
  /** Audit entries in addition to the puts' own. */
  readonly entries: EncodedEntry[] = [];
  readonly now: number;
  readonly caller: Caller;
  /** The caller's name. */
  readonly by: string;
  /** Must be set to draft a schedule with a user-defined calendar, or to change a calendar. */
  calendars: CalendarBook | undefined;

  constructor(now: number, caller: Caller) {
    this.now = now;
    this.caller = caller;
    this.by = caller.name;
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
      deletedBy: undefined,
    };
    const put = this.add(before, row, live ? 'edited' : 'created', { definition, source });
    const old = before.row?.definition;
    put.needsRetiming =
      !live || timingKey(old!) !== timingKey(definition) || old!.jitter !== definition.jitter;
  }

  /** With `pauses`, the name is still paused if it is registered again. */
  remove(before: Entry & StoredSchedule, pauses?: Pause[]): void {
    const row = {
      ...before.row,
      revision: before.row.revision + 1,
      deletedAt: this.now,
      deletedBy: this.by,
      pauses,
    };
    this.add(before, row, 'deleted').needsRetiming = true;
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
    const { definition, from: since, until, tag, note } = details ?? {};
    const changes = definition && before.row && harmlessChanges(before.row.definition, definition);
    const put = {
      before,
      row,
      change: { type, revision: row.revision, by: this.by, at: toIso(this.now), ...details },
      entry: entryOn(before.name, type, this.by, { changes, since, until, tag, note }),
    };
    this.puts.push(put);
    return put;
  }
}

/** Where a value may hold a credential, only its field is named. */
function harmlessChanges(before: Definition, after: Definition): FieldChange[] {
  return differences(before, after).map((change) =>
    mayHoldCredential(change.field) ? { field: change.field } : change,
  );
}
