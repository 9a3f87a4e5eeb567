import type { Caller } from '../model/access.ts';
import { DAY, HOUR, MINUTE } from '../model/duration.ts';
import { Refusal } from '../model/refusal.ts';
import { digest, generateSecret } from '../model/token-secret.ts';
import { putPass, readPass } from '../store/access/passes.ts';
import type { Store } from '../store/store.ts';
import type { Authenticator } from './authenticator.ts';
import type { Person } from './oidc/groups.ts';

/** A person's session is short, because their groups are read only at sign-in. */
const LIFETIMES = { link: 10 * MINUTE, token: 7 * DAY, person: 12 * HOUR };

export interface Session {
  secret: string;
  lifetime: number;
}

/** Sessions and sign-in links. Each stands in for a token or a person, so that no token reaches a cookie. */
export class Passes {
  readonly #store: Store;
  readonly #authenticate: Authenticator;
  readonly #callerFor: (person: Person) => Caller | undefined;

  constructor(store: Store, authenticate: Authenticator, callerFor: (person: Person) => Caller | undefined) {
    this.#store = store;
    this.#authenticate = authenticate;
    this.#callerFor = callerFor;
  }

  /** A single-use path, relative to the dashboard, that signs in the token's holder. */
  async link(token: string): Promise<string> {
    return `sign-in?code=${(await this.#issue('link', digest(token), LIFETIMES.link)).secret}`;
  }

  /** Starts a session. Refuses a token or a link's code that is not valid. */
  async signIn(proof: { token: string } | { code: string } | { person: Person }): Promise<Session> {
    if ('person' in proof) return this.#issue('session', JSON.stringify(proof.person), LIFETIMES.person);
    const tokenHash =
      'token' in proof
        ? digest(proof.token)
        : await readPass(this.#store, `link:${digest(proof.code)}`, true);
    if (!tokenHash) throw new Refusal('unauthorized', 'that link has been used, or has expired');
    await this.#authenticate(tokenHash);
    return this.#issue('session', tokenHash, LIFETIMES.token);
  }

  /** A session ends as soon as its token is revoked or expires, or its person's groups lose their role. */
  async callerOf(session: string): Promise<Caller | undefined> {
    const holder = await readPass(this.#store, `session:${digest(session)}`, false);
    if (holder === undefined) return undefined;
    if (holder.startsWith('{')) return this.#callerFor(JSON.parse(holder) as Person);
    return this.#authenticate(holder).catch((error: unknown) => {
      if (error instanceof Refusal && error.kind === 'unauthorized') return undefined;
      throw error;
    });
  }

  async signOut(session: string): Promise<void> {
    await readPass(this.#store, `session:${digest(session)}`, true);
  }

  async #issue(type: 'link' | 'session', holder: string, lifetime: number): Promise<Session> {
    const secret = generateSecret();
    await putPass(this.#store, `${type}:${digest(secret)}`, holder, lifetime);
    return { secret, lifetime };
  }
}
