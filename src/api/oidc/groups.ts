import { type Caller, type Permissions, ROLES } from '../../model/access.ts';
import type { OidcSettings } from './settings.ts';

/** Somebody whom the provider has vouched for. */
export interface Person {
  /** Always contains "@", which a token's name cannot, so that the audit can tell people from tokens. */
  name: string;
  groups: string[];
}

type Claims = Record<string, unknown>;

/** Keeps only the groups that have a role, since a person may be in hundreds. */
export function personIn(claims: Claims, { issuer, groupsClaim, roles }: OidcSettings): Person {
  const { email, email_verified: isVerified, preferred_username: username, sub } = claims;
  // Some providers let anybody enter a colleague's address or user name, so an unverified person is named by `sub`.
  const isDoubted = isVerified === false || isVerified === 'false';
  const given = (isDoubted ? [sub] : [email, username, sub]).find((each) => typeof each === 'string' && each);
  const name = String(given).replace(/\p{C}/gu, '').slice(0, 200);
  return {
    name: name.includes('@') ? name : `${name}@${new URL(issuer).hostname}`,
    groups: groupsIn(claims, groupsClaim).filter((group) => Object.hasOwn(roles, group)),
  };
}

/** `claim` is a name, which may hold dots, or a path such as `realm_access.roles`. */
export function groupsIn(claims: Claims, claim: string): string[] {
  const found =
    claims[claim] ?? claim.split('.').reduce<unknown>((value, key) => (value as Claims)?.[key], claims);
  return [found].flat().filter((group) => typeof group === 'string');
}

/** A person may do whatever any of their groups may. Returns undefined if none of their groups has a role. */
export function callerFor({ name, groups }: Person, roles: OidcSettings['roles']): Caller | undefined {
  const held = groups.flatMap((group) => (Object.hasOwn(roles, group) ? roles[group]! : []));
  const role = ROLES.findLast((each) => held.some((access) => access.role === each));
  if (role !== 'editor') return role && { name, role };
  const all = (list: Exclude<keyof Permissions, 'commands'>): string[] => [
    ...new Set(held.flatMap((access) => access[list] ?? [])),
  ];
  return {
    name,
    role,
    isOperator: held.some((access) => access.role === 'operator'),
    permissions: {
      sources: all('sources'),
      pools: all('pools'),
      secrets: all('secrets'),
      handlers: all('handlers'),
      shared: all('shared'),
      commands: held.some(({ commands }) => commands),
    },
  };
}
