import type { Session } from './session.ts';

/** Just long enough to reach the next run of a burst, since an idle session takes one of the server's few places. */
const LINGER = 200;

interface Spare {
  session: Session;
  /** Its URL and the SQL that it ran. */
  work: string;
  timer: NodeJS.Timeout;
}

/**
 * Sessions that a run has finished with, by server. Opening one costs the server a process and a password's hash.
 * Only a run of the same SQL inherits one, because DISCARD ALL leaves custom settings defined.
 */
export class SpareSessions {
  readonly #spares = new Map<string, Set<Spare>>();

  /** If none suits, one is closed, so that the new one in its place stays within the limit for a server. */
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
    this.#spares.set(server, (this.#spares.get(server) ?? new Set<Spare>()).add(spare));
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
