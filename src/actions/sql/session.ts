import type { Socket } from 'node:net';
import pg from 'pg';
import { MINUTE, SECOND } from '../../model/duration.ts';
import { within } from '../../process/deadline.ts';
import type { Capture } from '../capture.ts';

const CANCEL_TRIES = 3;

/** Members of pg's client that its type definitions leave out. */
interface Internals {
  processID: number;
  secretKey: number;
  getTransactionStatus(): string | null;
}
interface CancelConnection extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processId: number, secretKey: number): void;
}

/** One connection, which serves one run at a time. */
export class Session {
  /** Where the server's notices go. */
  output: Capture | undefined;
  readonly #client: pg.Client & Internals;
  readonly #cancels: Promise<unknown>[] = [];
  #direct: boolean | undefined;
  #tag = '';
  #open = false;

  constructor(connectionString: string) {
    const config = {
      connectionString,
      fallback_application_name: 'cronce',
      keepAlive: true,
      connectionTimeoutMillis: 30 * SECOND,
    };
    this.#client = new pg.Client(config) as pg.Client & Internals;
    // Errors also reach the query that they interrupt.
    this.#client.on('error', () => (this.#open = false));
    this.#client.on('notice', ({ severity, message }) =>
      this.output?.write(Buffer.from(`${severity}: ${message}\n`)),
    );
    this.#client.connection.on('commandComplete', ({ text }: { text: string }) => (this.#tag = text));
  }

  get host(): string {
    return `${this.#client.host}:${this.#client.port}`;
  }

  get inTransaction(): boolean {
    return this.#client.getTransactionStatus() !== 'I';
  }

  get isOpen(): boolean {
    return this.#open;
  }

  async connect(): Promise<void> {
    await this.#client.connect();
    this.#open = true;
  }

  async holds(condition: string): Promise<boolean> {
    return (await this.execute(`SELECT WHERE ${condition}`, [])) === 'SELECT 1';
  }

  /** Ends the locks, settings and temporary tables of a run. Resolves to whether that was done. */
  async reset(): Promise<boolean> {
    this.output = undefined;
    const discarding = this.#discard().catch(() => false);
    return (await within(SECOND, discarding)) ?? false;
  }

  /** Resolves to the command tag. Rows are dropped as they come, so any number costs no memory. */
  execute(text: string, values: unknown[]): Promise<string> {
    return new Promise((resolve, reject) => {
      // In extended mode the server refuses text with a second statement, so a COMMIT cannot run unnoticed.
      const config = { text, values, queryMode: 'extended' };
      const query = this.#client.query(new pg.Query(config));
      query
        .on('row', () => {})
        .on('error', reject)
        .on('end', () => resolve(this.#tag));
    });
  }

  /** Asks the server to stop a statement. It asks several times, since a request that is too early is ignored. */
  async cancel(running: Promise<unknown>): Promise<void> {
    const ended = Promise.allSettled([running]);
    for (let tries = 0; tries < CANCEL_TRIES; tries++) {
      this.#cancels.push(this.#requestCancel());
      if (await within(SECOND, ended)) return;
    }
    this.#client.connection.stream.destroy();
  }

  /** The server rolls back whatever is not committed. */
  async close(): Promise<void> {
    await within(SECOND, Promise.all(this.#cancels));
    await within(SECOND, this.#client.end());
    this.#client.connection.stream.destroy();
  }

  async #discard(): Promise<boolean> {
    // Skip DISCARD behind a pooler, which would pass it to a shared session. A pooler reports a made-up process id.
    this.#direct ??= await this.holds(`pg_catalog.pg_backend_pid() = ${this.#client.processID}`);
    if (this.#direct) await this.execute('DISCARD ALL', []);
    return this.#direct;
  }

  /** Resolves when the server closes the request's socket. PgBouncer 1.18 crashes if the client closes it first. */
  #requestCancel(): Promise<unknown> {
    const { host, port, processID, secretKey } = this.#client;
    const connection = new pg.Connection() as CancelConnection;
    connection.on('error', () => {}).on('connect', () => connection.cancel(processID, secretKey));
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
    const socket = connection.stream as Socket;
    socket.unref().setTimeout(MINUTE, () => socket.destroy());
    return new Promise((resolve) => socket.on('close', resolve));
  }
}
