import { whyNoCallback } from '../../actions/http/callback.ts';
import { awaitsCallback } from '../../actions/parts.ts';
import { type Caller, sourceFor } from '../../model/access.ts';
import type { FieldChange } from '../../model/audit.ts';
import type { CalendarDefinition } from '../../model/calendar.ts';
import type { Limit } from '../../model/limit.ts';
import { LIMITS } from '../../model/limits.ts';
import { type FieldError, Refusal, refuseFields } from '../../model/refusal.ts';
import type { TimingChange } from '../../model/schedule.ts';
import { mapInSlices } from '../../process/slices.ts';
import { namesInSource } from '../../store/schedules/catalog.ts';
import { type Entry, isLive } from '../../store/schedules/load.ts';
import type { Store } from '../../store/store.ts';
import type { Schedule } from '../definition.ts';
import { CalendarBook } from './calendar-book.ts';
import { type AppliedCalendars, applyCalendars } from './calendars.ts';
import { differences } from './difference.ts';
import { followCalendars, foreseeCalendars } from './follow-calendars.ts';
import { applyLimits, type Applied } from './limits.ts';
import { revise } from './revise.ts';
import { untilNoneStaged } from './staged.ts';

/** Where receivers reach this process. Null if that is not known, and absent if the process does not fire. */
export type PublicUrl = string | null | undefined;

export interface Application {
  caller: Caller;
  publicUrl: PublicUrl;
  schedules: Schedule[];
  limits?: Record<string, Limit>;
  calendars?: Record<string, CalendarDefinition>;
  source?: string;
  /** Which of the source's unlisted schedules to delete. */
  prune?: (schedule: Schedule) => boolean;
  /** When the list was read. A schedule that has been put or deleted since then is left as it is. */
  asOf?: number;
  dryRun?: boolean;
}

export interface ApplyResult {
  created: string[];
  updated: string[];
  unchanged: string[];
  deleted: string[];
  /** With `asOf`: the schedules that were left alone, because they have changed since then. */
  newer?: string[];
  /** What differs in each updated schedule. */
  differences: Record<string, FieldChange[]>;
  limits: Applied;
  calendars: AppliedCalendars;
  /** For each schedule that was created or got a new timing. */
  timings: Record<string, TimingChange>;
}

export function requireCallbackUrl({ action }: Schedule, publicUrl: PublicUrl, field: string): void {
  const unreachable =
    publicUrl !== undefined && awaitsCallback(action) && whyNoCallback(action.url, publicUrl ?? undefined);
  if (unreachable) throw refuseFields([{ field: `${field}.completion`, message: unreachable }]);
}

/** Makes the store match a list of schedules, all or none. */
export async function applySchedules(store: Store, application: Application): Promise<ApplyResult> {
  const { schedules, calendars = {}, prune, asOf, dryRun, caller } = application;
  const source = sourceFor(caller, application.source);
  const listed = new Map(schedules.map(({ name }, index) => [name, index]));
  if (prune) await untilNoneStaged(store);
  const unlisted = prune ? (await namesInSource(store, source)).filter((name) => !listed.has(name)) : [];
  if (unlisted.length > LIMITS.schedules) {
    throw new Refusal(
      'too_large',
      `this would prune ${unlisted.length} schedules, and one apply may prune ${LIMITS.schedules}`,
    );
  }

  const pathOf = (name: string, field: string): string => `schedules[${listed.get(name)}].${field}`;
  const revision = await revise(
    store,
    { names: [...listed.keys(), ...unlisted], caller, dryRun, pathOf },
    async (entries, draft) => {
      const limits = await applyLimits(store, draft, {
        limits: application.limits ?? {},
        source,
        prune: prune !== undefined,
      });
      const changesCalendars = prune !== undefined || Object.keys(calendars).length > 0;
      const book = (draft.calendars = await (changesCalendars
        ? CalendarBook.ofAll(store)
        : CalendarBook.for(store, schedules)));
      const result: Omit<ApplyResult, 'timings'> = {
        created: [],
        updated: [],
        unchanged: [],
        deleted: [],
        newer: asOf === undefined ? undefined : [],
        differences: {},
        limits,
        calendars: applyCalendars(draft, { calendars, source, prune: prune !== undefined }),
      };
      const foreign: FieldError[] = [];
      await mapInSlices(schedules, (given, index) => {
        const [entry, schedule] = [entries[index]!, book.pin(given, `schedules[${index}].calendar`)];
        const changes = isLive(entry) ? differences(entry.row.definition, schedule) : undefined;
        // With prune, even an unchanged schedule of another source is refused, since its owner could still prune it.
        if (isLive(entry) && entry.row.source !== source && (prune || changes!.length > 0)) {
          const message = `"${schedule.name}" belongs to the source "${entry.row.source}", not "${source}"; apply it with that source, or delete it first`;
          foreign.push({ field: `schedules[${index}].name`, message });
        }
        if (changes?.length === 0) {
          result.unchanged.push(schedule.name);
          return;
        }
        if (isNewer(entry, source, asOf)) return void result.newer!.push(entry.name);
        requireCallbackUrl(schedule, application.publicUrl, `schedules[${index}].action`);
        (changes ? result.updated : result.created).push(schedule.name);
        if (changes) result.differences[schedule.name] = changes;
        draft.define(entry, schedule, source);
      });
      if (foreign.length > 0) throw refuseFields(foreign, 'conflict');

      await mapInSlices(entries.slice(schedules.length), (entry) => {
        if (!isLive(entry) || entry.row.source !== source || !prune!(entry.row.definition as Schedule))
          return;
        if (isNewer(entry, source, asOf)) return void result.newer!.push(entry.name);
        result.deleted.push(entry.name);
        // Keep the pauses, since an old copy of a file may prune a schedule that the next apply brings back.
        draft.remove(entry, entry.row.pauses);
      });
      return {
        result,
        retimed: await foreseeCalendars(store, draft, new Set([...listed.keys(), ...result.deleted])),
      };
    },
  );
  const { result, retimed } = revision.result;
  if (!dryRun && result.calendars.updated.length > 0) await followCalendars(store);
  return { ...result, timings: Object.fromEntries([...revision.timings, ...retimed]) };
}

function isNewer({ row }: Entry, source: string, asOf: number | undefined): boolean {
  return asOf !== undefined && row?.source === source && (row.deletedAt ?? row.updatedAt) >= asOf;
}
