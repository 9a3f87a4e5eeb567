import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import which from 'which';
import { toIso } from '../../model/iso.ts';
import type { TetherOptions } from '../../process/tether.ts';
import { misconfigured } from '../action-error.ts';
import type { Run } from '../run.ts';
import type { Filler } from '../placeholders.ts';
import { accountOf } from './account.ts';
import type { CommandAction } from './schema.ts';

const USUAL_PATH = '/usr/bin:/bin';

/** What every command on this instance starts from. */
export interface Host {
  inherited: NodeJS.ProcessEnv;
  /** Where to look for the programs that cronce itself needs. */
  path: string;
  bash: string | null;
}

export interface Launch extends TetherOptions {
  argv: string[];
}

export function hostOf(env: NodeJS.ProcessEnv): Host {
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('CRONCE_')));
  const path = env.PATH ?? USUAL_PATH;
  return { inherited, path, bash: which.sync('bash', { path: `${path}:${USUAL_PATH}`, nothrow: true }) };
}

/** Works out how to start a command. A missing program or folder fails here, when the command provably has not run. */
export async function prepareLaunch(
  action: CommandAction,
  { identity, fill, options }: Run,
  { inherited, path: ownPath, bash }: Host,
): Promise<Launch> {
  if (!bash) throw misconfigured('commands need bash, which is not on this host');
  const account = action.user === undefined ? undefined : await accountOf(action.user, ownPath);
  const env: NodeJS.ProcessEnv = {
    ...inherited,
    ...account?.env,
    ...asVariables(options.trace?.headers),
    ...fill.json(action.env),
    CRONCE_OCCURRENCE_ID: identity.key,
    CRONCE_SCHEDULE: identity.schedule,
    CRONCE_SCHEDULED_FOR: toIso(identity.scheduledFor),
  };
  const cwd = resolve(fill.text(action.cwd ?? '.').replace(/^~(?=\/|$)/, () => env.HOME ?? homedir()));
  if (!(await stat(cwd).catch(() => undefined))?.isDirectory()) throw misconfigured(`no such folder: ${cwd}`);

  const [name, ...args] = argvOf(action, fill, bash) as [string, ...string[]];
  const path = env.PATH ?? USUAL_PATH;
  const program = await which(name.includes('/') ? resolve(cwd, name) : name, { path, nothrow: true });
  if (!program) throw misconfigured(`no such program, or it is not executable: ${name}`);
  return {
    argv: [...(account?.prefix ?? []), program, ...args],
    cwd,
    env,
    bash,
    stdin: action.stdin && fill.text(action.stdin),
  };
}

/** `traceparent` becomes `TRACEPARENT`. */
function asVariables(headers: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name.toUpperCase().replaceAll('-', '_'), value]),
  );
}

function argvOf({ command, shell }: CommandAction, fill: Filler, bash: string): string[] {
  if (typeof command !== 'string') return fill.json(command);
  return shell ? [shell, '-c', command] : [bash, '-o', 'pipefail', '-c', command];
}
