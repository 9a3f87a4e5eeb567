import { hash } from 'node:crypto';
import { closeSync, constants, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Logger } from 'pino';
import { messageOf } from '../../model/refusal.ts';
import { Line } from '../format/line.ts';
import type { Store } from '../store.ts';

const WITNESS = new Line(' ', { serial: 'number', writtenAt: 'number', store: 'text' });
/** Lines are padded to this length. So each write replaces the last in one piece, and needs no more disk space. */
const LENGTH = 100;

/**
 * Saves what this process has seen of the private store, for the next process. A Redis log that was cut short or
 * repaired then shows as a reset. A second file, outside the data folder, also reveals a rollback of the whole folder,
 * unless that file was rolled back too.
 */
export class WitnessFiles {
  readonly #files: number[] = [];

  constructor(folder: string, env: NodeJS.ProcessEnv, log: Logger) {
    this.#open(join(folder, 'cronce.witness'));
    try {
      const home = env.XDG_STATE_HOME || join(homedir(), '.local/state');
      this.#open(join(home, 'cronce', `witness-${hash('sha256', folder).slice(0, 16)}`));
    } catch (error) {
      log.warn(
        `a rollback of the data folder's disk might not be noticed; set XDG_STATE_HOME to a writable folder on another disk (${messageOf(error)})`,
      );
    }
  }

  /** Call this before the store's first deciding script. */
  attach({ id, witness }: Store): void {
    for (const file of this.#files) {
      const { store, serial = 0, writtenAt = 0 } = WITNESS.parse(readFileSync(file, 'utf8').trimEnd()) ?? {};
      if (store === id && serial > witness.seen.serial) witness.seen = { epoch: '', serial, writtenAt };
    }
    // No fsync is needed: a power cut breaks the seal, which counts as a reset anyway.
    witness.onLater = ({ serial, writtenAt }): void => {
      const line = WITNESS.print({ serial, writtenAt, store: id! }).padEnd(LENGTH);
      for (const file of this.#files) writeSync(file, line, 0);
    };
  }

  close(): void {
    for (const file of this.#files.splice(0)) closeSync(file);
  }

  #open(path: string): void {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.#files.push(openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600));
  }
}
