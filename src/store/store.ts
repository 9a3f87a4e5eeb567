import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditEntry } from '../model/audit.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf, Refusal } from '../model/refusal.ts';
import { decodeEntry } from './format/audit.ts';
import type { RedisAddress } from './redis/address.ts';
import { Clock } from './redis/clock.ts';
import { type Connection, connectOrFail, onceOnlyConnection } from './redis/connection.ts';
import { explainError } from './redis/errors.ts';
import type { Script } from './redis/script.ts';
import { type WriteMark, Witness } from './witness.ts';

export interface StoreOptions {
  address: RedisAddress;
  prefix: string;
  /** How many replicas Redis has, in place of the most that it was seen to have. */
  replicas?: number;
  clock?: Clock;
  /** Is given each entry that this process adds to the audit. */
  onAudit?: (entry: AuditEntry) => void;
}

export interface Reply<Output> {
  output: Output;
  mark: WriteMark;
}

type Scripted = Record<string, (...args: string[]) => unknown>;

const WAIT_LIMIT = 1000;

/** Runs scripts on one prefix of one Redis. The operations are in the folders beside this file. */
export class Store {
  readonly address: RedisAddress;
  /** One hash tag, so that a Cluster keeps every key on one node. */
  readonly prefix: string;
  readonly clock: Clock;
  readonly witness = new Witness();
  /** The id of the store that was opened. If a script finds another, or none, Redis was emptied. */
  id: string | undefined;
  replicas: number | undefined;
  readonly #main: Connection;
  /** Claims have their own connection, because WAIT blocks it. */
  readonly #claims: Connection;
  /**
   * The second key never exists. Declaring it makes a Cluster refuse every script outright, on both nodes, while it
   * moves our slot. Otherwise a script could abort at the first key that has moved, or read an unmoved key as empty.
   */
  readonly #keys: string[];
  readonly #onAudit: StoreOptions['onAudit'];
  #connectionError: string | undefined;
  #readOnly: { error: unknown; at: number } | undefined;

  constructor({ address, prefix, replicas, clock = new Clock(), onAudit }: StoreOptions) {
    this.#onAudit = onAudit;
    this.address = address;
    this.prefix = `{${prefix}}`;
    this.clock = clock;
    this.replicas = replicas;
    this.#keys = [`${this.prefix}:meta`, `${this.prefix}:absent`];
    // ioredis's check would print a warning of its own where INFO is forbidden.
    this.#main = onceOnlyConnection(address, { enableReadyCheck: false });
    this.#claims = onceOnlyConnection(address, { enableReadyCheck: false });
    for (const connection of [this.#main, this.#claims]) {
      connection.on('error', (error: unknown) => (this.#connectionError = messageOf(error)));
      connection.on('ready', () => (this.#connectionError = undefined));
    }
  }

  async connect(): Promise<void> {
    try {
      await Promise.all([this.#main, this.#claims].map(connectOrFail));
    } catch (error) {
      throw new Refusal(
        'unavailable',
        `cannot reach Redis at ${this.address.label} (${messageOf(error)}); start it, or correct its URL`,
      );
    }
  }

  close(): void {
    this.#main.disconnect();
    this.#claims.disconnect();
  }

  async run<Input, Output>(script: Script<Input, Output>, input: Input): Promise<Output> {
    return (await this.send(script, input)).output;
  }

  /** For a script that answers `later` during a roll call, which ends within a lease. */
  async runAfterRollCall<Input, Output>(
    script: Script<Input, Output | 'later'>,
    input: Input,
  ): Promise<Output> {
    for (;;) {
      const output = await this.run(script, input);
      if (output !== 'later') return output;
      await sleep(100);
    }
  }

  send<Input, Output>(script: Script<Input, Output>, input: Input): Promise<Reply<Output>> {
    const main = this.#main as unknown as Scripted;
    return this.#exchange(this.#main, script, input, (args) => main[script.command]!(...args));
  }

  /** Also waits for up to `replicas` replicas to hold the script's writes, and says how many do. */
  async sendReplicated<Input, Output>(
    script: Script<Input, Output>,
    input: Input,
    replicas: number,
  ): Promise<Reply<Output> & { confirmed: number }> {
    let confirmed = 0;
    const reply = await this.#exchange(this.#claims, script, input, async (args) => {
      // One pipeline, since WAIT speaks only for the connection that made the writes.
      const pipeline = this.#claims.pipeline();
      (pipeline as unknown as Scripted)[script.command]!(...args);
      if (replicas > 0) pipeline.wait(replicas, WAIT_LIMIT);
      const [ran, waited] = (await pipeline.exec())!;
      if (ran![0]) throw ran![0];
      confirmed = Number(waited?.[1] ?? 0);
      return ran![1];
    });
    return { ...reply, confirmed };
  }

  async #exchange<Input, Output>(
    connection: Connection,
    script: Script<Input, Output>,
    input: Input,
    send: (args: string[]) => unknown,
  ): Promise<Reply<Output>> {
    if (!(script.command in connection))
      connection.defineCommand(script.command, { numberOfKeys: this.#keys.length, lua: script.lua() });
    const caller = { store: this.id, replicas: this.replicas, ...this.witness.seen };
    const args = [...this.#keys, JSON.stringify(caller), JSON.stringify(input)];
    const sentAt = this.clock.monotonic();
    let reply: [
      now: number,
      output: Output,
      epoch: string,
      serial: number,
      writtenAt: number,
      audited: string[],
    ];
    try {
      reply = (await send(args)) as typeof reply;
    } catch (error) {
      // READONLY makes ioredis reconnect. Commands that fail meanwhile are reported with that same cause.
      const now = this.clock.monotonic();
      if (messageOf(error).startsWith('READONLY')) this.#readOnly = { error, at: now };
      const cause = this.#readOnly && now - this.#readOnly.at < SECOND ? this.#readOnly.error : error;
      // Only the message leaves here: an ioredis error carries the command's arguments.
      throw new Refusal('unavailable', explainError(this.address, cause, this.#connectionError));
    }
    const [now, output, epoch, serial, writtenAt, audited] = reply;
    const mark = { epoch, serial, writtenAt };
    this.clock.observe(now, sentAt);
    this.witness.see(mark);
    for (const line of audited) this.#onAudit?.(decodeEntry(line));
    return { output, mark };
  }
}
