import type { Ending } from '../model/occurrence.ts';
import { type Stop, stopped } from './stop.ts';

// If an idle connection has died, cronce cannot tell whether a message arrived, and never sends it again. So a
// connection serves one burst, and is closed before any common server would close it (the quickest wait 2 s).
export const KEEP_ALIVE = 1500;

export interface Connection {
  isOpen(): boolean;
  close(): Promise<void>;
}

interface Entry<Open> {
  opening: Promise<Open>;
  opened?: Open;
  users: number;
  idle?: NodeJS.Timeout;
}

export interface Use<Open> {
  /** Equal for runs that may share a connection. */
  key: string;
  /** For messages. */
  host: string;
  stop: Stop;
  open: () => Promise<Open>;
}

/** Connections that the runs of a burst share. None ever reconnects: a later run opens a new one. */
export class SharedConnections<Open extends Connection> {
  readonly #entries = new Map<string, Entry<Open>>();

  async use(
    { key, host, stop, open }: Use<Open>,
    send: (connection: Open) => Promise<Ending>,
  ): Promise<Ending> {
    const entry = this.#enter(key, open);
    try {
      const connection = await stop.until(entry.opening);
      if (stop.cause) return stopped(stop.cause, 'none', `no connection to ${host} was made`);
      return await send(connection!);
    } finally {
      if (--entry.users === 0) entry.idle = setTimeout(() => void this.#drop(key, entry), KEEP_ALIVE).unref();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#entries].map(([key, entry]) => this.#drop(key, entry)));
  }

  #enter(key: string, open: () => Promise<Open>): Entry<Open> {
    let entry = this.#entries.get(key);
    if (!entry || entry.opened?.isOpen() === false) {
      const fresh: Entry<Open> = (entry = { opening: open(), users: 0 });
      fresh.opening.then(
        (opened) => (fresh.opened = opened),
        () => this.#drop(key, fresh),
      );
      this.#entries.set(key, fresh);
    }
    clearTimeout(entry.idle);
    entry.users++;
    return entry;
  }

  async #drop(key: string, entry: Entry<Open>): Promise<void> {
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
    clearTimeout(entry.idle);
    const closing = entry.opening.then((opened) => opened.close()).catch(() => {});
    if (entry.opened) await closing;
  }
}
