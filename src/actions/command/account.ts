import { execFile } from 'node:child_process';
import { userInfo } from 'node:os';
import { promisify } from 'node:util';
import which from 'which';
import { misconfigured } from '../action-error.ts';

export interface Account {
  /** Put before a command, runs it as this user. */
  prefix: string[];
  env: Record<string, string>;
}

/** A command never runs as anyone but the user that it names. */
export async function accountOf(user: string): Promise<Account> {
  const current = userInfo();
  if (user === current.username) return { prefix: [], env: variables(user, current.homedir) };
  if (current.uid !== 0)
    throw misconfigured(`this instance runs as ${current.username}, and only root can become ${user}`);

  const entry = await promisify(execFile)('getent', ['passwd', user]).catch(() => undefined);
  const [name, , uid, gid, , home] = entry?.stdout.split(':') ?? [];
  if (!name || !home) throw misconfigured(`no such user on this host: ${user}`);
  // Node can set the user and the main group, but not the further groups that cron gives a job.
  const setpriv = await which('setpriv', { nothrow: true });
  if (!setpriv) throw misconfigured(`running as ${user} needs the program setpriv, from util-linux`);
  return {
    prefix: [setpriv, `--reuid=${uid}`, `--regid=${gid}`, '--init-groups', '--'],
    env: variables(name, home),
  };
}

function variables(name: string, home: string): Record<string, string> {
  return { HOME: home, USER: name, LOGNAME: name };
}
