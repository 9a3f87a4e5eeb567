import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startProcess } from './process.ts';
import { eventually } from './wait.ts';

/** A real nats-server on loopback, with JetStream. Returns its port. */
export async function startNats(scope, configuration) {
  const [port, dir] = [await freePort(), scope.folder()];
  writeFileSync(
    join(dir, 'nats.conf'),
    `listen: "127.0.0.1:${port}"\njetstream { store_dir: "${dir}" }\nmax_payload: 65536\n${configuration}`,
  );
  const { lines } = startProcess(scope, 'nats-server', ['-c', join(dir, 'nats.conf')]);
  await eventually(() => lines.join().includes('Server is ready'));
  return port;
}
