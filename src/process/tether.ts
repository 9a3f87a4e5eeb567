import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';

// The shell starts a watcher in the new process group, and then execs the program. The watcher reads a pipe from this
// process. If this process dies, even by kill -9, the watcher sees end-of-file and kills the group. The watcher is
// forked twice, so that it is not a child that the program could wait on.
const WATCH = `( (trap '' TERM INT HUP; read -r _ <&3 || kill -s KILL 0) & ) </dev/null >/dev/null 2>&1; exec 3<&-`;

// Node's pipes are sockets. With a socket, opening /dev/stderr fails and bash reads ~/.bashrc. A relay is a real pipe.
const RELAY = `(trap '' TERM INT HUP; command -p cat <&0 &)`;

export interface TetherOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** The path of bash. With it, the program has real pipes, as it would under cron. */
  bash?: string;
  stdin?: string;
}

/** A program in a process group of its own, which cannot outlive this process. */
export class Tethered {
  readonly child: ChildProcess;

  constructor(argv: string[], { cwd, env, bash, stdin }: TetherOptions) {
    const pipes = bash ? `${stdin === undefined ? '' : `< <${RELAY}`} > >${RELAY}` : '';
    const script = ['-c', `${WATCH}; exec "$@" ${pipes} 2>&1`, 'cronce', ...argv];
    // With -p, bash reads no file that the environment names.
    this.child = spawn(bash ?? '/bin/sh', bash ? ['--norc', '-p', ...script] : script, {
      cwd,
      env,
      detached: true,
      stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'ignore', 'pipe'],
    });
    // A program may exit without reading its input. There are no pipes if spawning ran out of file descriptors.
    for (const pipe of this.child.stdio ?? []) pipe?.on('error', () => {});
    this.child.stdin?.end(stdin);
  }

  /** Standard output and standard error, in the order written. */
  get output(): Readable | undefined {
    return this.child.stdout ?? undefined;
  }

  signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.child.pid !== undefined) process.kill(-this.child.pid, signal);
    } catch {
      // The group is already gone.
    }
  }

  /** Dismisses the watcher, leaving alone whatever the program started in the background. */
  release(): void {
    (this.child.stdio?.[3] as Writable | undefined)?.end('\n');
  }
}
