import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startProcess } from './process.ts';
import { eventually } from './wait.ts';

/** A real nats-server on loopback, with JetStream. */
export async function startNats(scope, configuration) {
  const [port, dir] = [await freePort(), scope.folder()];
  const file = join(dir, 'nats.conf');
  const write = (own) => writeFileSync(file, `listen: "127.0.0.1:${port}"\nmax_payload: 65536\n${own}`);
  write(`jetstream { store_dir: "${dir}" }\n${configuration}`);
  const { child, lines } = startProcess(scope, 'nats-server', ['-c', file]);
  await eventually(() => lines.join().includes('Server is ready'));
  return {
    port,
    async reload(next) {
      const count = () => lines.filter((line) => line.includes('Reloaded server configuration')).length;
      const before = count();
      write(next);
      child.kill('SIGHUP');
      await eventually(() => count() > before);
    },
  };
}
