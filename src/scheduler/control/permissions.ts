import { kindOf } from '../../actions/kinds.ts';
import { partsOf, runsCommand } from '../../actions/parts.ts';
import { secretsIn } from '../../actions/placeholders.ts';
import {
  type Caller,
  isListed,
  mayEdit,
  mayOperate,
  notYours,
  type Permissions,
} from '../../model/access.ts';
import type { CalendarDefinition } from '../../model/calendar.ts';
import { type FieldError, refuseFields } from '../../model/refusal.ts';
import { listOf } from '../../model/schedule.ts';
import { mapInSlices } from '../../process/slices.ts';
import { isLive, loadSchedules } from '../../store/schedules/load.ts';
import type { Put } from '../../store/schedules/put.ts';
import type { Store } from '../../store/store.ts';
import { readLimits } from '../../store/waiting/limits.ts';
import type { Schedule } from '../definition.ts';
import type { Draft } from './draft.ts';
import type { Changes } from './links.ts';

/** The fields by which a schedule names other things, and what it names. */
const LINKS = { limit: 'limit', after: 'schedule', calendar: 'calendar' } as const;

interface Link {
  field: keyof typeof LINKS;
  name: string;
  /** Where the request names it. */
  path: string;
}

/** Refuses a draft that goes beyond what its caller may do. Every change of a definition or a pause passes here. */
export async function requirePermitted(store: Store, draft: Draft, pathOf: Changes['pathOf']): Promise<void> {
  const { caller, puts } = draft;
  const { permissions, noCommands } = caller;
  const defined = puts.filter(({ change }) => change.definition);
  const command = noCommands && defined.find(({ row }) => runsCommand((row.definition as Schedule).action));
  if (command) refuse([{ field: pathOf(command.before.name, 'action'), message: noCommands }]);
  if (!permissions) return;

  requireOwners(draft);
  const overreach = await mapInSlices(defined, ({ before, row }) =>
    overreachOf(row.definition as Schedule, permissions).map(({ field, message }) => ({
      field: pathOf(before.name, field),
      message: `"${caller.name}" ${message}`,
    })),
  );
  refuse(overreach.flat());
  const links = [...defined.flatMap((put) => newLinksOf(put, pathOf)), ...newIncludesOf(draft)];
  await requireUsable(store, draft, links, [...permissions.sources, ...permissions.shared]);
}

/** Refuses a caller who may not act on a schedule's occurrences. A deleted schedule still belongs to its source. */
export async function requireOperable(
  store: Store,
  caller: Caller,
  schedule: string | undefined,
): Promise<void> {
  if (!caller.permissions || schedule === undefined) return;
  const { row, state } = (await loadSchedules(store, [schedule])).entries[0]!;
  if (state && !mayOperate(caller, row?.source)) throw notYours(caller, `"${schedule}"`, row?.source);
}

/** Keeps the items whose schedules the caller may operate. A viewer's dry run keeps all of them. */
export async function operableAmong<Item extends { schedule: string }>(
  store: Store,
  caller: Caller,
  items: Item[],
): Promise<Item[]> {
  if (!caller.permissions) return items;
  const { entries } = await loadSchedules(store, [...new Set(items.map(({ schedule }) => schedule))]);
  const own = new Set(entries.filter(({ row }) => mayOperate(caller, row?.source)).map(({ name }) => name));
  return items.filter(({ schedule }) => own.has(schedule));
}

function refuse(errors: FieldError[]): void {
  if (errors.length > 0) throw refuseFields(errors, 'forbidden');
}

/** A deleted name has an owner too, since whoever reuses it gets its history, pauses and unresolved occurrences. */
function requireOwners({ caller, puts, calendars }: Draft): void {
  for (const { before, change } of puts) {
    const may = change.type === 'paused' || change.type === 'resumed' ? mayOperate : mayEdit;
    if (before.state && !may(caller, before.row?.source))
      throw notYours(
        caller,
        `${isLive(before) ? '' : 'the deleted name '}"${before.name}"`,
        before.row?.source,
      );
  }
  // These include the calendars that change because they include an edited one.
  for (const { name } of calendars?.changes ?? []) {
    const stored = calendars!.stored.get(name);
    if (stored && !mayEdit(caller, stored.source))
      throw notYours(caller, `the calendar "${name}"`, stored.source);
  }
}

/**
 * What a definition uses beyond the permissions. Unchanged fields count too, since any edit could redirect a secret.
 */
function overreachOf(schedule: Schedule, { pools, secrets, handlers, commands }: Permissions): FieldError[] {
  const only = (names: string[]): string => (names.length > 0 ? `, only ${names.join(', ')}` : '');
  const pool = isListed(schedule.pool, pools)
    ? []
    : [{ field: 'pool', message: `may not use the pool "${schedule.pool}"${only(pools)}` }];
  const named = (['action', 'alerts'] as const).flatMap((field) =>
    secretsIn(schedule[field])
      .filter((secret) => !isListed(secret, secrets))
      .map((secret) => ({ field, message: `may not use the secret ${secret}${only(secrets)}` })),
  );
  const called = partsOf(schedule.action).flatMap((part) =>
    part.type === 'handler' && !isListed(part.handler, handlers)
      ? { field: 'action', message: `may not call the handler "${part.handler}"${only(handlers)}` }
      : [],
  );
  const host = (commands ? [] : partsOf(schedule.action))
    .flatMap((part) => kindOf(part).hostAccess?.(part) ?? [])
    .map((what) => ({
      field: 'action',
      message: `has no permission for commands, which is needed for ${what}`,
    }));
  return [...pool, ...named, ...called, ...host];
}

function newLinksOf({ before, row }: Put, pathOf: Changes['pathOf']): Link[] {
  return (Object.keys(LINKS) as Link['field'][]).flatMap((field) =>
    listOf(row.definition[field])
      .filter((name) => !(isLive(before) && listOf(before.row.definition[field]).includes(name)))
      .map((name) => ({ field, name, path: pathOf(before.name, field) })),
  );
}

function newIncludesOf({ calendars }: Draft): Link[] {
  return (calendars?.changes ?? []).flatMap(({ name: own, row = '{}' }) =>
    listOf((JSON.parse(row) as CalendarDefinition).include)
      .filter((name) => !listOf(calendars!.stored.get(own)?.include).includes(name))
      .map((name) => ({ field: 'calendar' as const, name, path: `calendars.${own}.include` })),
  );
}

/**
 * Refuses links to another team's things, unless they are shared. Such a link affects that team: it takes places in
 * their limit, and stops them from deleting what it names.
 */
async function requireUsable(store: Store, draft: Draft, links: Link[], sources: string[]): Promise<void> {
  if (links.length === 0) return;
  const named = (field: Link['field']): string[] => [
    ...new Set(links.filter((link) => link.field === field).map(({ name }) => name)),
  ];
  const [limits, { entries }] = await Promise.all([
    readLimits(store, named('limit')),
    loadSchedules(store, named('after')),
  ]);
  const schedules = new Map(entries.filter(isLive).map(({ name, row }) => [name, row]));
  refuse(
    links.flatMap(({ field, name, path }) => {
      const { source } =
        {
          limit: limits.get(name)?.view,
          after: schedules.get(name),
          calendar: draft.calendars?.stored.get(name),
        }[field] ?? {};
      if (source === undefined || isListed(source, sources)) return [];
      const message = `the ${LINKS[field]} "${name}" belongs to the source "${source}", which is not shared with "${draft.caller.name}"`;
      return { field: path, message };
    }),
  );
}
