import { once } from 'node:events';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, Refusal } from '../../model/refusal.ts';

/** A Unix socket's whole path may be 103 bytes on macOS. */
const LONGEST_SOCKET_FOLDER = 90;

export interface LockedFolder {
  /** Leads to the folder, and is short enough to hold a socket's name. */
  shortPath: string;
  unlock: () => Promise<void>;
}

/** Stops a second cronce from using the same files. The lock is a listening socket, so it ends with its process. */
export async function lockFolder(folder: string): Promise<LockedFolder> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const links =
    Buffer.byteLength(folder) > LONGEST_SOCKET_FOLDER ? await mkdtemp(join(tmpdir(), 'cronce-')) : undefined;
  const shortPath = links ? join(links, 'data') : folder;
  if (links) await symlink(folder, shortPath);
  const removeLinks = async (): Promise<void> => {
    if (links) await rm(links, { recursive: true, force: true });
  };

  const path = join(shortPath, 'lock.sock');
  const lock = createServer((socket) => socket.destroy()).unref();
  try {
    await once(lock.listen(path), 'listening');
  } catch (error) {
    if (codeOf(error) !== 'EADDRINUSE') throw error;
    if (await isListening(path)) {
      await removeLinks();
      throw new Refusal(
        'conflict',
        `another cronce is using ${folder}; stop it, or give this one its own --data-dir`,
      );
    }
    await rm(path, { force: true });
    await once(lock.listen(path), 'listening');
  }
  return {
    shortPath,
    unlock: async (): Promise<void> => {
      await once(lock.close(), 'close');
      await removeLinks();
    },
  };
}

export async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
