import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

// Where scripts/setup.sh puts programs.
process.env.PATH += `:/usr/sbin:${fileURLToPath(new URL('../../.tools/bin', import.meta.url))}`;

// Below the range that the system hands out, so that no outgoing connection takes one while its server is down.
let nextPort = 10_000 + (process.pid % 100) * 200;

export async function freePort() {
  for (;;) {
    const port = nextPort++;
    const server = createServer();
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      await once(server.close(), 'close');
      return port;
    } catch {
      continue;
    }
  }
}

/** Starts a program that is killed with its scope. `lines` holds the last of what it printed. */
export function startProcess(scope, program, args, { onLine, ...options } = {}) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const lines = [];
  for (const stream of [child.stdout, child.stderr].filter(Boolean)) {
    createInterface(stream).on('line', (line) => {
      if (lines.push(line) > 20_000) lines.splice(0, 10_000);
      onLine?.(line);
    });
  }
  const exited = new Promise((resolve, reject) => child.on('close', resolve).on('error', reject));
  const stop = (signal = 'SIGKILL') => {
    child.kill(signal);
    return exited;
  };
  scope.defer(() => stop());
  return { child, lines, exited, stop };
}

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return true;
  } catch {
    return false;
  }
}
