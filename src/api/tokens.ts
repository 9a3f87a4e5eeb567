import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { check } from '../model/check.ts';
import { DAY } from '../model/duration.ts';
import { toIso } from '../model/iso.ts';
import { Refusal } from '../model/refusal.ts';
import { type Caller, permits, type Role, type Token } from '../model/token.ts';
import { tokenRequest } from '../scheduler/control/requests.ts';
import type { Store } from '../store/store.ts';
import { addToken, readTokens, removeToken } from '../store/access/tokens.ts';

/** Whoever holds the instance's own token. */
const ROOT: Caller = { name: 'admin', role: 'admin' };

export function generateToken(): string {
  return `cronce_${randomBytes(24).toString('base64url')}`;
}

/** A token has 192 random bits, so a fast hash is enough. */
export function digest(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

/** The instance's own token, and named ones that are stored as hashes. */
export class Tokens {
  readonly #store: Store;
  readonly #root: Buffer;
  readonly #lastSeen = new LRUCache<string, Token>({ max: 1000, ttl: DAY });

  constructor(store: Store, rootToken: string) {
    if (!/^[\x21-\x7e]+$/.test(rootToken))
      throw new Refusal('invalid', 'the token must be printable ASCII with no spaces');
    this.#store = store;
    this.#root = Buffer.from(digest(rootToken));
  }

  /** Only digests are compared or looked up, so timing tells nothing about a token. */
  async holderOf(tokenHash: string, withoutStore = false): Promise<Caller | undefined> {
    if (timingSafeEqual(Buffer.from(tokenHash), this.#root)) return ROOT;
    try {
      const [token] = await readTokens(this.#store, tokenHash);
      this.#lastSeen.set(tokenHash, token);
      return token;
    } catch (error) {
      if (withoutStore && this.#lastSeen.has(tokenHash)) return this.#lastSeen.get(tokenHash);
      throw error;
    }
  }

  /** The only time that the secret is shown. */
  async create(input: unknown, by: string): Promise<Token & { token: string }> {
    const token = { ...check(tokenRequest, input), createdAt: toIso(this.#store.clock.now()), createdBy: by };
    const secret = generateToken();
    if (token.name === ROOT.name || !(await addToken(this.#store, digest(secret), token))) {
      throw new Refusal('conflict', `a token named "${token.name}" exists already`);
    }
    return { ...token, token: secret };
  }

  async list(): Promise<Token[]> {
    return (await readTokens(this.#store)).toSorted((a, b) => a.name.localeCompare(b.name));
  }

  async revoke(name: string, by: string): Promise<void> {
    this.#lastSeen.clear();
    if (!(await removeToken(this.#store, name, by)))
      throw new Refusal('not_found', `there is no token named "${name}"`);
  }
}

export function requireRole(caller: Caller, role: Role): void {
  if (!permits(caller.role, role))
    throw new Refusal('forbidden', `this needs the role ${role}, and "${caller.name}" has ${caller.role}`);
}
