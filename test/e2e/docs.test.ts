import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { ROUTES } from '../../src/api/routes/index.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { parseScheduleFile } from '../../src/cli/schedule-file/read.ts';
import { parseDuration } from '../../src/model/duration.ts';
import { openActions, row } from '../support/actions.ts';
import { PROGRAM, ROOT, startCronce, TOKEN } from '../support/cronce.ts';
import { startNats } from '../support/nats.ts';
import { startPostgres } from '../support/postgres.ts';
import { freePort, startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync(`${ROOT}docs`)
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(([, text]) => text);
const run = promisify(execFile);

test.concurrent.for(PAGES.filter((page) => blocks(page, 'sh').length > 0))(
  'every command in %s runs',
  async (page, { scope }) => {
    const [cwd, cronce] = [
      scope.folder(),
      await startCronce(scope, { args: [`${ROOT}examples/schedules.yaml`] }),
    ];
    cpSync(`${ROOT}examples/schedules.yaml`, join(cwd, 'schedules.yaml'));
    cpSync(`${ROOT}test/cli/crontabs/user.crontab`, join(cwd, 'crontab.txt'));
    const script = [
      `cronce() { "${process.execPath}" "${PROGRAM}" "$@"; }`,
      'npx() { "$@"; }',
      ...blocks(page, 'sh'),
    ].join('\n');
    const env = { PATH: process.env.PATH, CRONCE_URL: cronce.url, CRONCE_TOKEN: TOKEN };
    await expect(run('sh', ['-ex', '-c', script], { cwd, env })).resolves.toBeDefined();
  },
);

test.for(PAGES)('the schedule files in %s are valid, and its links lead somewhere', (page) => {
  for (const text of blocks(page, 'yaml')) expect(parseScheduleFile(page, text).schedules).not.toEqual([]);
  for (const [, path, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
    const target = path ? join(dirname(page), path) : page;
    expect(existsSync(join(ROOT, target)), target).toBe(true);
    const anchors = anchor
      ? read(target)
          .match(/(?<=^#+ ).*/gm)
          .map((heading) =>
            heading
              .toLowerCase()
              .replace(/[^\w ]/g, '')
              .replaceAll(' ', '-'),
          )
      : [''];
    expect(anchors, target).toContain(anchor);
  }
});

test('the tutorial leads from a failure to its catch-up', async ({ scope }) => {
  const [cronce, port] = [await startCronce(scope), String(await freePort())];
  const env = { PATH: process.env.PATH, CRONCE_URL: cronce.url, CRONCE_TOKEN: TOKEN };
  const [add, show, history, catchUp, ...rest] = read('docs/tutorial.md').match(/(?<=^npx cronce ).*/gm);
  const type = async (line) =>
    (await run('sh', ['-c', `"${process.execPath}" "${PROGRAM}" ${line}`], { env })).stdout;

  await type(add.replace('10s', '1s').replace('7411', port));
  const [failed] = await cronce.recorded('invoices', 'failed');
  expect(await type(show)).toContain('It had no effect, so it is safe to run by hand.');
  const service = startProcess(scope, process.execPath, [`${ROOT}examples/billing-receiver.mjs`], {
    env: { PORT: port },
  });
  await cronce.recorded('invoices', 'succeeded');
  expect(await type(history)).toContain(failed.id);
  await type(`${catchUp} --yes`);
  await eventually(() => service.lines.includes(`billed ${failed.id}`));
  expect(await type(history)).toBe('');
  for (const line of rest) expect(await type(line)).not.toBe('');
});

test('the example of each kind of action works', async ({ scope }) => {
  const answer = ({ url }, response) => url === '/token' && response.end('{"access_token":"t"}');
  const [receiver, postgres, redis, nats] = [
    await startReceiver(scope, { answer }),
    await startPostgres(scope),
    await startRedis(scope),
    await startNats(scope, ''),
  ];
  await postgres.rows(
    'CREATE TABLE sessions (expires timestamptz); CREATE TABLE ended (LIKE sessions); GRANT ALL ON sessions, ended TO app',
  );
  const env = {
    CRONCE_SECRET_SIGNING: 'whsec_c2VjcmV0',
    CRONCE_SECRET_CLIENT: 'client',
    CRONCE_SECRET_DB: postgres.url,
  };
  const { perform } = openActions(scope, { env, redis: redis.url, handlers: { bill() {} } });
  const endings = {};
  for (const text of blocks('docs/actions.md', 'yaml')) {
    const local = text
      .replaceAll('https://billing.example', receiver.url)
      .replace('nats.example:4222', `127.0.0.1:${nats.port}`);
    const [{ action }] = parseScheduleFile('example', local).schedules;
    endings[action.type] = row(await perform(action));
  }
  expect(endings).toEqual(
    Object.fromEntries(
      ['http', 'command', 'sql', 'nats', 'queue', 'handler', 'steps'].map((type) => [type, 'succeeded']),
    ),
  );
});

test("the library's examples pass the type checker", async ({ scope }) => {
  const cwd = scope.folder();
  mkdirSync(join(cwd, 'node_modules'));
  for (const [name, path] of Object.entries({
    cronce: ROOT,
    hono: `${ROOT}node_modules/hono`,
    '@types': `${ROOT}node_modules/@types`,
  }))
    symlinkSync(path, join(cwd, 'node_modules', name));
  const files = blocks('docs/library.md', 'ts').map(
    (text, index) => (writeFileSync(join(cwd, `${index}.mts`), text), `${index}.mts`),
  );
  const options = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  expect(
    await run(`${ROOT}node_modules/.bin/tsc`, [...options, ...files], { cwd }).catch((error) => error),
  ).toMatchObject({ stdout: '' });
});

test('the references name every route, command and setting', () => {
  for (const { method, path } of ROUTES)
    expect(read('docs/api.md')).toContain(`\`${method.toUpperCase()} ${path}\``);
  const { commands } = buildProgram();
  for (const command of commands)
    expect(read('docs/cli.md')).toMatch(new RegExp(`(cronce |\`)${command.name()}\\b`));
  for (const { long } of commands[0].options) expect(read('docs/cli.md')).toContain(`\`${long}\``);
});

test('each deployment waits for --drain and 20 s more', () => {
  const pod = parseAllDocuments(read('deploy/kubernetes.yaml'))[0].toJS().spec.template.spec;
  const [, drain, stop] = /--drain (\w+)\n[^]*TimeoutStopSec=(\d+)/.exec(read('deploy/cronce.service'));
  const waits = [
    [pod.containers[0].args.at(-1), `${pod.terminationGracePeriodSeconds}s`],
    [drain, `${stop}s`],
    ['30s', parse(read('compose.yaml'))['x-cronce'].stop_grace_period],
  ];
  expect(waits.map(([draining, waiting]) => parseDuration(waiting) - parseDuration(draining))).toEqual([
    20_000, 20_000, 20_000,
  ]);
});
