import { execFile } from 'node:child_process';
import { userInfo } from 'node:os';
import { promisify } from 'node:util';
import which from 'which';
import { codeOf } from '../../model/refusal.ts';
import { misconfigured } from '../action-error.ts';
import { spawnError } from './exit.ts';

export interface Account {
  /** Arguments to put before a command, so that it runs as this user. */
  prefix: string[];
  env: Record<string, string>;
}

const SETPRIV = 'setpriv from util-linux (on Alpine: apk add setpriv)';

/** Works out how to run as exactly `user`, or throws. `path` is the instance's PATH, never the action's. */
export async function accountOf(user: string, path: string): Promise<Account> {
  // A container may run under a user id that has no name.
  if (user === String(process.getuid?.())) return { prefix: [], env: {} };
  const current = userInfo();
  if (user === current.username) return { prefix: [], env: variables(user, current.homedir) };
  if (current.uid !== 0)
    throw misconfigured(`this instance runs as ${current.username}, and only root can become ${user}`);

  const getent = await which('getent', { path, nothrow: true });
  // setpriv is needed because Node can set the user and main group, but not the supplementary groups that cron sets.
  const setpriv = await which('setpriv', { path, nothrow: true });
  if (!getent || !setpriv)
    throw misconfigured(`running as ${user} needs Linux, and the program ${getent ? SETPRIV : 'getent'}`);

  const [name, , uid, gid, , home] = (await outputOf(getent, ['passwd', user]))?.split(':') ?? [];
  if (!name || !home) throw misconfigured(`no such user on this host: ${user}`);
  const options = [`--reuid=${uid}`, `--regid=${gid}`, '--init-groups', '--'];
  // Try setpriv first. Later, its own failure would look like a failure of the command.
  if ((await outputOf(setpriv, [...options, '/bin/sh', '-c', ':'])) === undefined)
    throw misconfigured(`could not become ${user}: that needs the right to change user, and ${SETPRIV}`);
  return { prefix: [setpriv, ...options], env: variables(name, home) };
}

/** Returns undefined if the program ran and failed. */
async function outputOf(program: string, args: string[]): Promise<string | undefined> {
  try {
    return (await promisify(execFile)(program, args)).stdout;
  } catch (error) {
    if (codeOf(error)) throw spawnError(error);
    return undefined;
  }
}

function variables(name: string, home: string): Record<string, string> {
  return { HOME: home, USER: name, LOGNAME: name };
}
