import { execFileSync } from 'node:child_process';
import { chownSync, readdirSync } from 'node:fs';
import pg from 'pg';
import { freePort, startProcess } from './process.ts';
import { eventually } from './wait.ts';

/** A real PostgreSQL on loopback, from Debian's package. `admin` is trusted; `app` needs its password. */
export async function startPostgres(scope) {
  const [port, dir] = [await freePort(), scope.folder()];
  const bin = `/usr/lib/postgresql/${Math.max(...readdirSync('/usr/lib/postgresql').map(Number))}/bin`;
  // It refuses to run as root.
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  const user = process.getuid() === 0 ? { uid: id('-u'), gid: id('-g'), cwd: '/' } : {};
  if (user.uid) chownSync(dir, user.uid, user.gid);
  execFileSync(
    `${bin}/initdb`,
    [
      '-D',
      dir,
      '-U',
      'admin',
      '--auth-local=trust',
      '--auth-host=scram-sha-256',
      '--no-sync',
      '--locale=C',
      '-E',
      'UTF8',
    ],
    user,
  );
  const server = startProcess(
    scope,
    `${bin}/postgres`,
    ['-D', dir, '-p', String(port), '-h', '127.0.0.1', '-k', dir, '-F'],
    user,
  );
  scope.defer(() => server.stop('SIGQUIT'));

  const connect = async () => {
    const client = new pg.Client({ host: dir, port, user: 'admin', database: 'postgres' }).on(
      'error',
      () => {},
    );
    await client.connect();
    scope.defer(() => client.end());
    return client;
  };
  const admin = await eventually(connect);
  await admin.query(`CREATE ROLE app LOGIN PASSWORD 'p@ss word'; GRANT ALL ON SCHEMA public TO app`);
  const urlAt = (at) => `postgres://app:${encodeURIComponent('p@ss word')}@127.0.0.1:${at}/postgres`;
  return { port, dir, url: urlAt(port), urlAt, connect, rows: async (sql) => (await admin.query(sql)).rows };
}
