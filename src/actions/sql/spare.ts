import type { Session } from './session.ts';

/** Just long enough to reach the next run of a burst, since an idle session takes one of the server's few places. */
const LINGER = 200;

interface Spare {
  session: Session;
  sql: string;
  timer: NodeJS.Timeout;
}

/**
 * Sessions that a run has finished with, by URL. Opening one costs the server a process and a password's hash.
 * Only a run of the same SQL inherits one, because DISCARD ALL leaves custom settings defined.
 */
export class SpareSessions {
  readonly #spares = new Map<string, Set<Spare>>();

  /** If none suits, one is closed, so that the new one in its place stays within the limit for a URL. */
  async take(url: string, sql: string): Promise<Session | undefined> {
    const spares = [...(this.#spares.get(url) ?? [])];
    const suitable = spares.findLast((spare) => spare.sql === sql && spare.session.isOpen);
    if (suitable) return this.#remove(url, suitable);
    if (spares[0]) await this.#remove(url, spares[0]).close();
    return undefined;
  }

  async keep(url: string, sql: string, session: Session): Promise<void> {
    if (!(await session.reset())) return session.close();
    const spare: Spare = {
      session,
      sql,
      timer: setTimeout(() => void this.#remove(url, spare).close(), LINGER),
    };
    this.#spares.set(url, (this.#spares.get(url) ?? new Set<Spare>()).add(spare));
  }

  async close(): Promise<void> {
    const sessions = [...this.#spares].flatMap(([url, spares]) =>
      [...spares].map((spare) => this.#remove(url, spare)),
    );
    await Promise.all(sessions.map((session) => session.close()));
  }

  #remove(url: string, spare: Spare): Session {
    const spares = this.#spares.get(url)!;
    clearTimeout(spare.timer);
    if (spares.delete(spare) && spares.size === 0) this.#spares.delete(url);
    return spare.session;
  }
}
