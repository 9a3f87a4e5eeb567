import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import {
  type Caller,
  type Permissions,
  PERMISSION_LISTS,
  ROLES,
  ROOT,
  type Token,
} from '../../model/access.ts';
import { check } from '../../model/check.ts';
import { DAY, MINUTE } from '../../model/duration.ts';
import { name, orDate, shortText, word } from '../../model/fields.ts';
import { toIso } from '../../model/iso.ts';
import type { Page } from '../../model/page.ts';
import { inField, Refusal, refuseFields } from '../../model/refusal.ts';
import { FIELD_DEFAULTS } from '../../model/schedule.ts';
import { digest, generateToken } from '../../model/token-secret.ts';
import { addToken, noteUseScript, readTokens, removeToken } from '../../store/access/tokens.ts';
import type { Store } from '../../store/store.ts';
import { instantAfter, LAST_INSTANT } from '../../timing/instant.ts';
import { sourceField } from './requests.ts';

const patterns = z
  .array(sourceField.refine((text) => !text.slice(0, -1).includes('*'), 'may have "*" only at its end'))
  .max(1000);

/** A role, and for an editor its permissions. */
export const accessFields = z.strictObject({
  role: word(ROLES),
  sources: patterns.optional().describe('For an editor: the sources whose schedules it may change'),
  pools: patterns.optional().describe('The pools that it may use. The default is the pool "default"'),
  secrets: patterns.optional().describe('The secrets that it may use. The default is none'),
  handlers: patterns.optional().describe('The handlers that it may call. The default is none'),
  shared: patterns.optional().describe('Other sources, whose limits, calendars and schedules it may name'),
  commands: z.boolean().optional().describe('Whether it may run commands, which gives it a shell'),
});

export type Access = z.output<typeof accessFields>;

/** Fills in an editor's defaults, and refuses permissions for a role that they would not limit. */
export function completeAccess<Fields extends Access>(fields: Fields, context: z.RefinementCtx): Fields {
  const refuse = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  const {
    role,
    sources,
    pools = [FIELD_DEFAULTS.pool],
    secrets = [],
    handlers = [],
    shared = [],
    commands = false,
  } = fields;
  if (role === 'editor') {
    if (!sources?.length) refuse('sources', 'an editor needs at least one source');
    return { ...fields, pools, secrets, handlers, shared, commands };
  }
  for (const field of [...PERMISSION_LISTS, 'commands'] as const)
    if (fields[field] !== undefined) refuse(field, `applies only to the role editor, not ${role}`);
  return fields;
}

export const tokenFields = z.strictObject({
  name,
  ...accessFields.shape,
  expiresAt: orDate(shortText).optional().describe('An instant, or a duration from now such as 90d'),
});

const tokenRequest = tokenFields.transform(completeAccess);

export type TokenRequest = z.input<typeof tokenFields>;

/** What can be done with named tokens. They are stored as hashes. */
export class Tokens {
  readonly #store: Store;
  readonly #lastSeen = new LRUCache<string, Token>({ max: 1000, ttl: DAY });

  constructor(store: Store) {
    this.#store = store;
  }

  /** The reply is the only place where the secret is shown. */
  async create(input: unknown, caller: Caller): Promise<Token & { token: string }> {
    const request = check(tokenRequest, input);
    const now = this.#store.clock.now();
    const expiresAt = request.expiresAt === undefined ? undefined : expiryIn(request.expiresAt, now);
    const token = { ...request, expiresAt, createdAt: toIso(now), createdBy: caller.name };
    const secret = generateToken();
    if (token.name === ROOT.name || !(await addToken(this.#store, digest(secret), token)))
      throw refuseFields(
        [{ field: 'name', message: `a token named "${token.name}" exists already` }],
        'conflict',
      );
    return { ...token, token: secret };
  }

  async list(): Promise<Page<Token>> {
    const items = (await readTokens(this.#store)).toSorted((a, b) => a.name.localeCompare(b.name));
    return { items, nextCursor: null };
  }

  async revoke(token: string, caller: Caller): Promise<void> {
    this.#lastSeen.clear();
    if (!name.safeParse(token).success || !(await removeToken(this.#store, token, caller.name)))
      throw new Refusal('not_found', `there is no token named "${token.slice(0, 200)}"`);
  }

  /** With `withoutStore`, a token that was good a short while ago is accepted while Redis is away. */
  async holderOf(hash: string, withoutStore: boolean): Promise<Caller> {
    const [token] = await readTokens(this.#store, hash).catch((error: unknown) => {
      if (withoutStore && this.#lastSeen.has(hash)) return [this.#lastSeen.get(hash)];
      throw error;
    });
    this.#lastSeen.set(hash, token);
    if (!token) throw new Refusal('unauthorized', 'this token is not known, or was revoked');
    const { name: own, role, expiresAt, lastUsedAt } = token;
    const now = this.#store.clock.now();
    if (expiresAt && Date.parse(expiresAt) <= now)
      throw new Refusal(
        'unauthorized',
        `the token "${own}" expired at ${expiresAt}; ask an admin for a new one`,
      );
    // The request must be answered even while Redis cannot write.
    if (!lastUsedAt || now - Date.parse(lastUsedAt) > MINUTE)
      void this.#store.run(noteUseScript, { hash }).catch(() => {});
    return { name: own, role, permissions: role === 'editor' ? (token as Permissions) : undefined };
  }
}

function expiryIn(text: string, now: number): string {
  return inField('expiresAt', () => {
    const at = instantAfter(now, text, 'UTC');
    if (at > LAST_INSTANT) throw new Refusal('invalid', 'is too far ahead; leave it out for no expiry');
    if (at <= now) throw new Refusal('invalid', `${toIso(at)} is not in the future`);
    return toIso(at);
  });
}
