import { randomBytes } from 'node:crypto';
import type { ActionSettings } from '../actions/kind.ts';
import { parseDuration } from '../model/duration.ts';
import { Refusal } from '../model/refusal.ts';
import { ErrorLog } from '../process/loop.ts';
import { parseRedisUrl } from '../store/redis/address.ts';
import { openStore } from '../store/open.ts';
import { PrivateRedis } from '../store/private/redis.ts';
import { WitnessFiles } from '../store/private/witness-files.ts';
import type { ServerInfo } from '../store/redis/server-info.ts';
import type { Store } from '../store/store.ts';
import { Control } from './control/control.ts';
import { Announcer } from './announcer.ts';
import type { Context } from './context.ts';
import { Instance } from './instance.ts';
import { defaultMaxRecords } from './upkeep/retention.ts';
import type { Settings } from './options.ts';
import { Tracing } from './tracing.ts';

export interface EngineOptions extends Settings, ActionSettings {
  /** False in a process that only registers and reads. */
  fire: boolean;
  /** Is told what a migration is doing, or waiting for, while that holds up the start. */
  onMigration?: (progress: string) => void;
}

/** One process's store, control and instance. It fires nothing until `start`. */
export class Engine {
  readonly context: Context;
  readonly control: Control;
  readonly options: EngineOptions;
  /** As it was at the start. */
  readonly server: ServerInfo;
  readonly #privateRedis: PrivateRedis | undefined;
  readonly #witnessFiles: WitnessFiles | undefined;
  readonly #instance: Instance | undefined;
  readonly #hurried = Promise.withResolvers<void>();

  private constructor(
    options: EngineOptions,
    { store, server, tracing }: { store: Store; server: ServerInfo; tracing: Tracing | undefined },
    privateRedis?: PrivateRedis,
  ) {
    const { log, pools, concurrency, maxRecords = defaultMaxRecords(server.maxMemory) } = options;
    const announcer = new Announcer(log, tracing);
    const id = randomBytes(6).toString('hex');
    const context = {
      id,
      store,
      log,
      announcer,
      tracing,
      errors: new ErrorLog(log),
      lease: parseDuration(options.lease),
    };
    this.context = context;
    this.options = options;
    this.server = server;
    this.#privateRedis = privateRedis;
    this.#witnessFiles = privateRedis && new WitnessFiles(privateRedis.folder, options.env, log);
    this.#witnessFiles?.attach(store);
    this.#instance = options.fire
      ? new Instance(context, { pools: [...new Set(pools)], concurrency, maxRecords, actions: options })
      : undefined;
    this.control = new Control(store, announcer, this.#instance, () => this.obstacle);
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const { redis, dataDir, prefix, replicas, log } = options;
    if (redis === undefined && dataDir === undefined)
      throw new Refusal('invalid', 'give the URL of a Redis, or a dataDir for a private Redis');
    let progress: string | undefined;
    const report = (news: string): void => {
      if (news === progress) return;
      log.warn((progress = news));
      options.onMigration?.(news);
    };
    const tracing = await Tracing.load();
    const privateRedis = redis === undefined ? await PrivateRedis.start(dataDir!, log) : undefined;
    try {
      const address = parseRedisUrl(redis ?? privateRedis!.socket);
      const opened = await openStore({
        address,
        prefix,
        replicas,
        lease: parseDuration(options.lease),
        report,
        onAudit: (audit) => log.info({ audit }, `${audit.by} ${audit.type} ${audit.subject}`),
        saveCopy: privateRedis && ((format): Promise<void> => privateRedis.saveCopy(`format-${format}`)),
      });
      return new Engine(options, { ...opened, tracing }, privateRedis);
    } catch (error) {
      await privateRedis?.stop();
      throw error;
    }
  }

  async start(): Promise<void> {
    await this.#instance?.start();
    // So that there is a status to give if Redis goes away.
    await this.control.status().catch(this.context.errors.report);
  }

  /** What keeps this process from firing, in a sentence. */
  get obstacle(): string | undefined {
    const obstacle = this.#instance?.obstacle;
    const isSilent = obstacle !== undefined && /unreachable|not answering/.test(obstacle);
    return (isSilent && this.#privateRedis?.lastFailure) || obstacle;
  }

  canClaim(): Promise<boolean> {
    return this.#instance?.canClaim() ?? Promise.resolve(false);
  }

  /** Lets running actions finish for up to `drain`, then cancels them. It is also needed when `start` has failed. */
  async stop(drain = this.options.drain): Promise<void> {
    await this.#instance?.stop(parseDuration(drain), this.#hurried.promise);
  }

  /** Ends the wait of a `stop` that is under way. */
  hurry(): void {
    this.#hurried.resolve();
  }

  async close(): Promise<void> {
    this.context.store.close();
    this.#witnessFiles?.close();
    await this.#privateRedis?.stop();
  }
}
