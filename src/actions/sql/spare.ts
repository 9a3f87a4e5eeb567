import type { Session } from './session.ts';

/** In milliseconds. Just long enough for the next run of a burst, since a server allows only a few connections. */
const LINGER = 200;

interface Spare {
  session: Session;
  /** The session's URL and the SQL that it ran. */
  work: string;
  timer: NodeJS.Timeout;
}

/**
 * Idle sessions that are kept for reuse, by server. Opening a session costs the server a process and a password
 * hash. Only a run of the same SQL may reuse a session, because DISCARD ALL leaves custom settings defined.
 */
export class SpareSessions {
  readonly #spares = new Map<string, Set<Spare>>();

  /** If no spare is suitable, this closes one, so that the caller's new session stays within the server's limit. */
  async take(server: string, work: string): Promise<Session | undefined> {
    const spares = [...(this.#spares.get(server) ?? [])];
    const suitable = spares.findLast((spare) => spare.work === work && spare.session.isOpen);
    if (suitable) return this.#remove(server, suitable);
    if (spares[0]) await this.#remove(server, spares[0]).close();
    return undefined;
  }

  async keep(server: string, work: string, session: Session): Promise<void> {
    if (!(await session.reset())) return session.close();
    const spare: Spare = {
      session,
      work,
      timer: setTimeout(() => void this.#remove(server, spare).close(), LINGER),
    };
    this.#spares.getOrInsert(server, new Set()).add(spare);
  }

  async close(): Promise<void> {
    const sessions = [...this.#spares].flatMap(([server, spares]) =>
      [...spares].map((spare) => this.#remove(server, spare)),
    );
    await Promise.all(sessions.map((session) => session.close()));
  }

  #remove(server: string, spare: Spare): Session {
    const spares = this.#spares.get(server)!;
    clearTimeout(spare.timer);
    if (spares.delete(spare) && spares.size === 0) this.#spares.delete(server);
    return spare.session;
  }
}
