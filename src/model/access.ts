import { Refusal, refuseFields } from './refusal.ts';
import { DEFAULT_SOURCE } from './schedule.ts';

/** Each role may use the routes of the roles before it. An editor's changes are also limited by its permissions. */
export const ROLES = ['viewer', 'operator', 'editor', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** What an editor may change and use. In each list, a name that ends in `*` matches every name with that prefix. */
export interface Permissions {
  sources: string[];
  pools: string[];
  secrets: string[];
  handlers: string[];
  /** Other sources whose limits, calendars and schedules the editor may refer to. */
  shared: string[];
  commands: boolean;
}

/** The permissions that are lists of names. */
export const PERMISSION_LISTS = ['sources', 'pools', 'secrets', 'handlers', 'shared'] as const;

/** Who asks for something. */
export interface Caller {
  name: string;
  role: Role;
  /** Set only for an editor. */
  permissions?: Permissions;
  /** A person who is both an editor and an operator may run and pause the schedules of any source. */
  isOperator?: boolean;
  /** The message with which to refuse commands. Set if the caller's interface does not allow registering them. */
  noCommands?: string;
}

export interface Token extends Partial<Permissions> {
  name: string;
  role: Role;
  createdAt: string;
  createdBy: string;
  expiresAt?: string;
  /** To the minute. Absent if it has never been used. */
  lastUsedAt?: string;
}

/** The holder of the instance's own token. */
export const ROOT: Caller = { name: 'admin', role: 'admin' };

/** For code that runs inside the process, which needs no token. */
export function trusted(name: string): Caller {
  return { name, role: 'admin' };
}

export function permits(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

export function requireRole(caller: Caller, role: Role): void {
  if (!permits(caller.role, role))
    throw new Refusal('forbidden', `this needs the role ${role}, and "${caller.name}" has ${caller.role}`);
}

export function isListed(name: string | undefined, list: string[]): boolean {
  return list.some((each) => (each.endsWith('*') ? name?.startsWith(each.slice(0, -1)) : each === name));
}

/** Whether the caller may define and delete what a source owns. Such a caller may also read it unmasked. */
export function mayEdit({ role, permissions }: Caller, source: string | undefined): boolean {
  return permissions ? isListed(source, permissions.sources) : role === 'admin';
}

/** Whether the caller may run, pause and acknowledge what a source owns. */
export function mayOperate(caller: Caller, source: string | undefined): boolean {
  return caller.permissions && !caller.isOperator
    ? mayEdit(caller, source)
    : permits(caller.role, 'operator');
}

/** The refusal for an editor who reaches beyond its sources. `what` is a phrase such as `the limit "crm"`. */
export function notYours(caller: Caller, what: string, source: string | undefined): Refusal {
  const owner = source === undefined ? 'an unknown source' : `the source "${source}"`;
  return new Refusal('forbidden', `${what} belongs to ${owner}, and ${ownSources(caller)}`);
}

/** The source that a put or an apply writes to: the stated source, or else the caller's only source. */
export function sourceFor(caller: Caller, stated: string | undefined): string {
  const [first, ...others] = caller.permissions?.sources ?? [DEFAULT_SOURCE];
  const source = stated ?? (others.length === 0 && !first!.endsWith('*') ? first : undefined);
  if (source === undefined)
    throw refuseFields([{ field: 'source', message: `is required, because ${ownSources(caller)}` }]);
  if (!caller.permissions || mayEdit(caller, source)) return source;
  throw refuseFields(
    [{ field: 'source', message: `is "${source}", but ${ownSources(caller)}` }],
    'forbidden',
  );
}

/** Like `sourceFor`, but for a put. A put never moves an existing item from its `owner` to another source. */
export function sourceForPut(
  caller: Caller,
  what: string,
  { stated, owner }: { stated: string | undefined; owner: string | undefined },
): string {
  if (owner === undefined) return sourceFor(caller, stated);
  if (!mayEdit(caller, owner)) throw notYours(caller, what, owner);
  if (stated === undefined || stated === owner) return owner;
  const message = `${what} belongs to the source "${owner}", not "${stated}"; to move it, delete it first`;
  throw refuseFields([{ field: 'source', message }], 'conflict');
}

/** An editor's permissions in one line. */
export function permissionsInWords({ commands, ...lists }: Partial<Permissions>): string {
  return PERMISSION_LISTS.flatMap((list) => (lists[list]?.length ? `${list} ${lists[list].join(', ')}` : []))
    .concat(commands ? 'commands' : [])
    .join('; ');
}

function ownSources({ name, permissions }: Caller): string {
  return `"${name}" may change only what belongs to ${permissions?.sources.map((each) => `"${each}"`).join(', ')}`;
}
