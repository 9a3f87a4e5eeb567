import { randomInt } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/*
 * The private Redis keeps its id only while its files cannot have been put back to an earlier state. The scripts treat
 * a new id as a reset, and then start nothing that may have run already.
 *
 * The id is stored in a file called the seal. The seal names an empty file, the mark, by its inode and birth time. Both
 * files are replaced every second. So a copied mark does not match its seal, even if it is copied over the original.
 *
 * A disk snapshot does keep the same mark, but its seal says that Redis was running in an earlier boot. The seal says
 * the same after a power cut, so a power cut also counts as a reset.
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

  /** Call this before Redis starts. `folder` holds Redis's log, so that any copy of the log includes the seal. */
  static async resume(folder: string): Promise<Identity> {
    await mkdir(folder, { recursive: true });
    const thisBoot = (await readFile(BOOT_ID, 'utf8').catch(() => 'running')).trim();
    // A seal or a mark that cannot be read counts as broken, which is the safe choice.
    const [id, boot, mark = '', file] = (await readFile(join(folder, SEAL), 'utf8').catch(() => '')).split(
      ' ',
    );
    const unbroken =
      (boot === STOPPED || boot === thisBoot) && file === (await fileAt(join(folder, mark)).catch(() => ''));
    const identity = new Identity(unbroken ? id! : randomDigits(), folder, thisBoot);
    await identity.renew();
    return identity;
  }

  /** Call this while Redis runs. It outdates every copy made so far. */
  renew(): Promise<void> {
    return this.#seal(this.#boot);
  }

  /** Call this once Redis has stopped. */
  suspend(): Promise<void> {
    return this.#seal(STOPPED);
  }

  /** The steps are ordered so that, after a crash at any point, the seal names a mark that exists. */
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

/** Identifies a file by both inode and birth time: inodes are reused, and some file systems keep no birth time. */
async function fileAt(path: string): Promise<string> {
  const { ino, birthtimeNs } = await stat(path, { bigint: true });
  return `${ino}-${birthtimeNs}`;
}
