import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { ROOT } from '../support/cronce.ts';
import { startProcess } from '../support/process.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

// Without what `npm test` sets for its own scripts, as in a user's shell.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|userconfig))|CRONCE_)/.test(name),
  ),
);
const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;

const TYPED = `
import { createClient, createScheduler, type Handler } from 'cronce';
const handlers = { bill: (({ data }) => data.customer) satisfies Handler<{ customer: string }> };
const scheduler = await createScheduler({ redis: 'redis://127.0.0.1', handlers });
const timing = { name: 'a', cron: '@daily' };
await scheduler.put({ ...timing, action: { type: 'handler', handler: 'bill', data: { customer: 'acme' } } });
await createClient({ url: '', token: '' }).put({ ...timing, action: { type: 'http', url: '' } });
scheduler.events.on('finished', ({ failure }) => failure?.effect satisfies 'none' | 'possible' | undefined);
// @ts-expect-error There is no such handler.
await scheduler.put({ ...timing, action: { type: 'handler', handler: 'bil', data: { customer: 'acme' } } });
// @ts-expect-error Its data has another shape.
await scheduler.put({ ...timing, action: { type: 'handler', handler: 'bill', data: { customer: 1 } } });
// @ts-expect-error There are no retries.
await scheduler.put({ ...timing, retries: 3, action: { type: 'http', url: '' } });
`;

const REQUIRED = `
import { ActionError, createScheduler } from 'cronce';
import { callHandler, listOccurrences } from 'cronce/testing';
const handlers = { bill: () => Promise.reject(new ActionError('no card', { class: 'permanent' })) };
const schedule = { name: 'a', cron: '@monthly', action: { type: 'handler', handler: 'bill' } } as const;
async function main() {
  const year = listOccurrences(schedule, { since: '2027-01-01', until: new Date('2027-12-31') });
  const { failure } = await callHandler(schedule, { handlers, scheduledFor: year[0].scheduledFor });
  const scheduler = await createScheduler({ dataDir: 'required', handlers });
  const { status } = await scheduler.api({ token: 't' }).request('/assets/live.js');
  console.log(year.length, failure?.class, (await scheduler.put(schedule)).name, status);
  await scheduler.close();
}
void main();
`;

test(
  'publint and are-the-types-wrong find nothing wrong with the package',
  { timeout: 300_000 },
  async ({ scope }) => {
    const tarball = await SOURCES.tarball(scope.folder());
    const lint = (...args) => run(ROOT, 'npx', ...args, tarball).catch((error) => `failed: ${error.stdout}`);
    expect(await lint('publint', '--strict', 'run')).not.toMatch(/^failed|Warnings|Errors/);
    // The package has only ES modules. The test below covers `require`.
    const types = await lint('attw', '--no-definitely-typed', '--ignore-rules', 'cjs-resolves-to-esm', '--');
    expect(types).toContain('No problems found');
  },
);

/** Each gives what to install. The repository is a copy, so that the working tree is what is tested. */
const SOURCES = {
  async tarball(folder) {
    const [{ filename }] = JSON.parse(
      await run(ROOT, 'npm', 'pack', '--ignore-scripts', '--json', '--pack-destination', folder),
    );
    return join(folder, filename);
  },
  async git(folder) {
    const repository = join(folder, 'repository');
    for (const path of ['src', 'scripts', 'package.json', 'package-lock.json', 'tsconfig.json'])
      cpSync(ROOT + path, join(repository, path), { recursive: true });
    const git = (...args) =>
      run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
    await git('init', '-q')
      .then(() => git('add', '.'))
      .then(() => git('commit', '-qm', 'copy'));
    return `git+file://${repository}`;
  },
};

test.for(Object.keys(SOURCES))(
  'installed from a %s, it serves, its types resolve, and the example runs and ends',
  { timeout: 600_000 },
  async (source, { scope }) => {
    const app = join(scope.folder(), 'app');
    mkdirSync(app);
    writeFileSync(join(app, 'package.json'), '{ "type": "module" }');
    await run(
      app,
      'npm',
      'install',
      '--no-audit',
      '--no-fund',
      '--prefer-offline',
      await SOURCES[source](scope.folder()),
    );

    const server = startProcess(scope, 'npx', ['cronce', 'serve', '--port', '0', '--data-dir', 'data'], {
      cwd: app,
      env,
      detached: true,
    });
    scope.defer(() => process.kill(-Number(server.child.pid), 'SIGKILL'));
    const url = await eventually(() => /serving at (http:[^"]+)/.exec(server.lines.join())[1]);
    expect(await run(app, 'npx', 'cronce', 'status', '--data-dir', 'data')).toContain('is firing');
    for (const asset of ['style.css', 'live.js', 'idiomorph.js'])
      expect((await fetch(`${url}/assets/${asset}`)).status).toBe(200);

    writeFileSync(join(app, 'typed.ts'), TYPED);
    const types = ['--typeRoots', `${ROOT}node_modules/@types`, '--types', 'node'];
    await run(
      app,
      `${ROOT}node_modules/.bin/tsc`,
      '--noEmit',
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      ...types,
      'typed.ts',
    );

    writeFileSync(join(app, 'required.cts'), REQUIRED);
    await run(
      app,
      `${ROOT}node_modules/.bin/tsc`,
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      ...types,
      'required.cts',
    );
    expect(await run(app, process.execPath, 'required.cjs')).toBe('12 permanent a 200\n');

    // Neither would end if importing or closing left a handle open.
    const listeners = `const before = process.eventNames().length; await import('cronce'); console.log(process.eventNames().length - before)`;
    expect(await run(app, process.execPath, '--input-type=module', '-e', listeners)).toBe('0\n');
    cpSync(`${ROOT}examples/per-customer.mjs`, join(app, 'example.mjs'));
    expect(await run(app, process.execPath, 'example.mjs')).toMatch(
      /succeeded: billed acme[^]*failed: there is no card/,
    );
  },
);
