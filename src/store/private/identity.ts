import { randomInt } from 'node:crypto';
import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/*
 * The private Redis keeps its id for as long as its files cannot have been put back to an earlier state. A new id
 * is a reset to the scripts, which then start nothing that may have run already.
 *
 * Each start and stop makes an empty file anew, the mark, and writes a seal with the id and which file that is.
 * In a copy the mark is another file. A snapshot of the disk has the very same one, but its seal says that Redis
 * was running in an earlier boot. So does the seal after a power cut, which is therefore a reset too.
 */

const [MARK, SEAL] = ['cronce.mark', 'cronce.seal'];
const BOOT_ID = '/proc/sys/kernel/random/boot_id';
const STOPPED = 'stopped';

export class Identity {
  readonly id: string;
  readonly #folder: string;

  private constructor(id: string, folder: string) {
    this.id = id;
    this.#folder = folder;
  }

  /** Before Redis starts. `folder` is that of its log, so that the seal goes wherever the log goes. */
  static async resume(folder: string): Promise<Identity> {
    await mkdir(folder, { recursive: true });
    const thisBoot = (await readFile(BOOT_ID, 'utf8').catch(() => 'running')).trim();
    // What cannot be read breaks the seal, which is the safe side.
    const [id, mark, boot] = (await readFile(join(folder, SEAL), 'utf8').catch(() => '')).split(' ');
    const unbroken =
      (boot === STOPPED || boot === thisBoot) && mark === (await markIn(folder).catch(() => ''));
    const identity = new Identity(unbroken ? id! : String(randomInt(2 ** 47)), folder);
    await identity.#seal(thisBoot);
    return identity;
  }

  /** Once Redis has stopped. */
  suspend(): Promise<void> {
    return this.#seal(STOPPED);
  }

  async #seal(boot: string): Promise<void> {
    await rm(join(this.#folder, MARK), { force: true });
    await writeFile(join(this.#folder, MARK), '');
    await writeFile(join(this.#folder, SEAL), `${this.id} ${await markIn(this.#folder)} ${boot}`);
  }
}

/** Inodes are used again, and not every file system knows when a file was made. */
async function markIn(folder: string): Promise<string> {
  const { ino, birthtimeNs } = await stat(join(folder, MARK), { bigint: true });
  return `${ino}-${birthtimeNs}`;
}
