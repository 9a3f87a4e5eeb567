import { once } from 'node:events';
import { cp, mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { basename, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import which from 'which';
import { SECOND } from '../../model/duration.ts';
import { messageOf, Refusal } from '../../model/refusal.ts';
import { within } from '../../process/deadline.ts';
import { ErrorLog, Loop } from '../../process/loop.ts';
import { Tethered } from '../../process/tether.ts';
import { isListening, type LockedFolder, lockFolder } from './folder.ts';
import { Identity } from './identity.ts';

const SOCKET = 'redis.sock';
const LOG_FOLDER = 'appendonlydir';

/** Redis 8 exits if LANG names a locale that is not installed. */
const ENVIRONMENT = { LC_ALL: 'C' };
const LONGEST_RESTART_DELAY = 10 * SECOND;

// Paths are relative, since Redis runs in the data folder.
const CONFIGURATION = `# Written by cronce at each start.
port 0
unixsocket ${SOCKET}
unixsocketperm 600
appendonly yes
appendfsync always
save ""
maxmemory-policy noeviction
`;

/** The Redis that cronce runs for itself: started, restarted if it dies, and stopped with it. */
export class PrivateRedis {
  readonly socket: string;
  /** Why it last stopped by itself, if it has. */
  lastFailure: string | undefined;
  readonly #argv: string[];
  readonly folder: string;
  readonly #lock: LockedFolder;
  readonly #identity: Identity;
  readonly #log: Logger;
  readonly #stopping = new AbortController();
  #server: Tethered | undefined;
  #supervising: Promise<void> | undefined;
  #sealing: Loop | undefined;

  private constructor(argv: string[], folder: string, lock: LockedFolder, identity: Identity, log: Logger) {
    this.socket = join(lock.shortPath, SOCKET);
    this.#argv = argv;
    this.folder = folder;
    this.#lock = lock;
    this.#identity = identity;
    this.#log = log;
  }

  static async start(dataDir: string, log: Logger): Promise<PrivateRedis> {
    const program = await findProgram();
    const folder = resolve(dataDir, 'redis');
    const lock = await lockFolder(folder);
    try {
      await stopOrphan(join(lock.shortPath, SOCKET));
      const identity = await Identity.resume(join(folder, LOG_FOLDER));
      const redis = new PrivateRedis(
        [program, await writeConfiguration(folder, identity)],
        folder,
        lock,
        identity,
        log,
      );
      const { exited } = await redis.#launch();
      redis.#supervising = redis.#supervise(exited);
      redis.#sealing = new Loop(SECOND, new ErrorLog(log), () => identity.renew());
      return redis;
    } catch (error) {
      await lock.unlock();
      throw error;
    }
  }

  /** Copies the store to a sibling folder, which can later replace the store's folder. Overwrites an earlier copy. */
  async saveCopy(suffix: string): Promise<void> {
    const [copy, partial] = [`${this.folder}-${suffix}`, `${this.folder}-partial`];
    const { child } = this.#server!;
    // Redis may rewrite its log at any time. While it is frozen, its files are as a crash would leave them.
    child.kill('SIGSTOP');
    try {
      await rm(partial, { recursive: true, force: true });
      await mkdir(partial, { mode: 0o700 });
      // Without the seal, going back to the copy counts as a reset.
      const filter = (path: string): boolean => !basename(path).startsWith('cronce.');
      await cp(join(this.folder, LOG_FOLDER), join(partial, LOG_FOLDER), { recursive: true, filter });
      await rm(copy, { recursive: true, force: true });
      await rename(partial, copy);
    } catch (error) {
      await rm(partial, { recursive: true, force: true });
      throw new Refusal(
        'unavailable',
        `the store could not be copied to ${copy}, and is unchanged: ${messageOf(error)}`,
      );
    } finally {
      child.kill('SIGCONT');
    }
    this.#log.warn(`saved a copy of the store in ${copy}; delete it when you no longer need to go back`);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#server?.child.kill('SIGTERM');
    await Promise.all([this.#supervising, this.#sealing?.stop()]);
    // If sealing fails, the next start treats this stop as a crash, which is safe.
    await this.#identity.suspend().catch((error: unknown) => this.#log.error(messageOf(error)));
    await this.#lock.unlock();
  }

  /** Resolves once Redis has loaded its data. `exited` resolves to the last lines that Redis logged. */
  async #launch(): Promise<{ exited: Promise<string> }> {
    const server = (this.#server = new Tethered(this.#argv, { cwd: this.folder, env: ENVIRONMENT }));
    const lastLines: string[] = [];
    const ready = new Promise<true>((resolve) => {
      createInterface(server.output!).on('line', (line) => {
        if (line.trim() && lastLines.push(line.replace(/^\d+:\w .*?\d [#*.-] /, '')) > 3) lastLines.shift();
        if (!/ready to accept connections/i.test(line)) return;
        lastLines.length = 0;
        resolve(true);
      });
    });
    const closed = once(server.output!, 'close');
    const exited = once(server.child, 'exit').then(async ([code, signal]) => {
      server.release();
      await within(SECOND, closed);
      return lastLines.join(' ') || `it ended with ${String(signal ?? code)}`;
    });
    if ((await Promise.race([ready, exited])) === true) return { exited };
    throw new Refusal('unavailable', `the private Redis in ${this.folder} did not start: ${await exited}`);
  }

  /** Restarts Redis at once after a crash, and with a growing delay if it keeps stopping. */
  async #supervise(firstExit: Promise<string>): Promise<void> {
    const { signal } = this.#stopping;
    let [exited, delay] = [firstExit.then(stoppedWith), 0];
    for (;;) {
      const launchedAt = performance.now();
      this.lastFailure = await exited;
      if (signal.aborted) return;
      if (performance.now() - launchedAt > LONGEST_RESTART_DELAY) delay = 0;
      this.#log.error(`${this.lastFailure}; starting it again`);
      await sleep(delay, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      delay = Math.min(2 * delay || SECOND / 2, LONGEST_RESTART_DELAY);
      exited = this.#launch().then((server) => server.exited.then(stoppedWith), messageOf);
    }
  }
}

function stoppedWith(lastWords: string): string {
  return `the private Redis stopped: ${lastWords}`;
}

/**
 * Stops a Redis left by an earlier cronce, since two servers must never share the files. That happens only if the
 * watcher in tether.ts was killed along with cronce.
 */
async function stopOrphan(path: string): Promise<void> {
  while (await isListening(path)) {
    const socket = connect(path).on('error', () => {});
    await new Promise((resolve) => socket.end('SHUTDOWN\r\n').resume().on('close', resolve));
    await sleep(20);
  }
}

async function findProgram(): Promise<string> {
  const program =
    (await which('redis-server', { nothrow: true })) ?? (await which('valkey-server', { nothrow: true }));
  if (program) return program;
  throw new Refusal(
    'unavailable',
    'neither redis-server nor valkey-server is on PATH; install one (version 7 or later, such as with "apt install redis-server" or "brew install redis"), or name a running Redis with --redis',
  );
}

/** Scripts read this file's name from INFO, as the server's identity. */
async function writeConfiguration(folder: string, { id }: Identity): Promise<string> {
  const path = join(folder, `cronce-private-${id}.conf`);
  for (const name of await readdir(folder))
    if (name.startsWith('cronce-private-')) await rm(join(folder, name));
  await writeFile(path, CONFIGURATION);
  return path;
}
