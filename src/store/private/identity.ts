import { randomInt } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/*
 * The private Redis keeps its id for as long as its files cannot have been put back to an earlier state. A new id
 * is a reset to the scripts, which then start nothing that may have run already.
 *
 * The id is in a seal that names an empty file, the mark, by its inode and its birth. Both are made anew all the
 * time, so the mark in a copy is another file, even if that is copied over the original. A snapshot of the disk has
 * the very same one, but its seal says that Redis was running in an earlier boot. So does the seal after a power
 * cut, which is therefore a reset too.
 */

const [MARK, SEAL] = ['cronce.mark-', 'cronce.seal'];
const BOOT_ID = '/proc/sys/kernel/random/boot_id';
const STOPPED = 'stopped';

const randomDigits = (): string => String(randomInt(2 ** 47));

export class Identity {
  readonly id: string;
  readonly #folder: string;
  readonly #boot: string;

  private constructor(id: string, folder: string, boot: string) {
    this.id = id;
    this.#folder = folder;
    this.#boot = boot;
  }

  /** Before Redis starts. `folder` is that of its log, so that the seal goes wherever the log goes. */
  static async resume(folder: string): Promise<Identity> {
    await mkdir(folder, { recursive: true });
    const thisBoot = (await readFile(BOOT_ID, 'utf8').catch(() => 'running')).trim();
    // What cannot be read breaks the seal, which is the safe side.
    const [id, boot, mark = '', file] = (await readFile(join(folder, SEAL), 'utf8').catch(() => '')).split(
      ' ',
    );
    const unbroken =
      (boot === STOPPED || boot === thisBoot) && file === (await fileAt(join(folder, mark)).catch(() => ''));
    const identity = new Identity(unbroken ? id! : randomDigits(), folder, thisBoot);
    await identity.renew();
    return identity;
  }

  /** While Redis runs: outdates every copy made so far. */
  renew(): Promise<void> {
    return this.#seal(this.#boot);
  }

  /** Once Redis has stopped. */
  suspend(): Promise<void> {
    return this.#seal(STOPPED);
  }

  /** A crash at any point leaves a seal whose mark is there. */
  async #seal(boot: string): Promise<void> {
    const at = (name: string): string => join(this.#folder, name);
    const mark = MARK + randomDigits();
    await writeFile(at(mark), '');
    await writeFile(at(`${SEAL}.new`), `${this.id} ${boot} ${mark} ${await fileAt(at(mark))}`);
    await rename(at(`${SEAL}.new`), at(SEAL));
    for (const name of await readdir(this.#folder))
      if (name.startsWith(MARK) && name !== mark) await rm(at(name));
  }
}

/** Inodes are used again, and not every file system knows when a file was made. */
async function fileAt(path: string): Promise<string> {
  const { ino, birthtimeNs } = await stat(path, { bigint: true });
  return `${ino}-${birthtimeNs}`;
}
