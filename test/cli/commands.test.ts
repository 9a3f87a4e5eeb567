import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect } from 'vitest';
import { parse } from 'yaml';
import { command, http, NEVER, PROGRAM, ROOT, runCli, startCronce } from '../support/cronce.ts';
import { freePort, startProcess } from '../support/process.ts';
import { startReceiver } from '../support/receiver.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const shared = fileScope();
const receiver = await startReceiver(shared);
// With its own home and a generated token, so that the CLI has to find both by itself.
const env = { XDG_DATA_HOME: shared.folder() };
const server = await startCronce(shared, {
  dataDir: join(env.XDG_DATA_HOME, 'cronce'),
  env: { CRONCE_TOKEN: '' },
});
const cli = (...args) => runCli(args, { env, cwd: env.XDG_DATA_HOME });
const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);
const define = (name, action, ...more) =>
  cli('add', name, '--at', NEVER.at, '--action', JSON.stringify(action), ...more);

describe.concurrent('beside a local server', () => {
  test.for(['cancel', 'logs', 'history'])(
    '%s refuses an empty name, as from an unset variable',
    async (name) => {
      expect(await cli(name, '')).toMatchObject({ code: 2, stderr: expect.stringContaining('is empty') });
    },
  );
  test('add says the schedule in words with its next three times, and replaces only when told to', async () => {
    const args = [
      'add',
      'invoices',
      '--cron',
      '30 2 * * *',
      '--timezone',
      'Europe/London',
      '--url',
      receiver.url,
      '--header',
      'X-Team: eu',
      '--body',
      '{"a":1}',
      '--tag',
      'billing',
    ];
    const { stdout } = await cli(...args);
    expect(stdout).toMatch(/^invoices: At 02:30 \(Europe\/London\)\n/);
    expect(stdout.match(/02:30 Europe\/London/g)).toHaveLength(3);
    expect(await cli(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining('--replace') });
    expect(await json(...args, '--replace')).toMatchObject({
      revision: 1,
      action: { headers: { 'X-Team': 'eu' }, json: { a: 1 } },
    });
    expect((await cli('ls', '--tag', 'billing')).stdout).toMatch(
      /^NAME .*\ninvoices +healthy .* At 02:30 \(Europe\/London\)\n$/,
    );
    expect((await cli('pause', 'invoices', '--note', 'why')).stdout).toContain('cronce resume invoices');
    const both = /until it is resumed: why\n.* until \w{3} .*: freeze\n/;
    expect((await cli('pause', 'invoices', '--until', '2h', '--note', 'freeze')).stdout).toMatch(both);
    expect((await cli('show', 'invoices')).stdout).toMatch(both);
    expect((await cli('resume', 'invoices')).stdout).toMatch(/^Resumed invoices. Next: \w{3} .* 02:30/);
    expect((await cli('resume', 'invoices')).stdout).toMatch(/^invoices was not paused/);
    expect((await cli('rm', 'invoices', 'mistyped')).code).toBe(1);
    expect((await cli('rm', 'invoices')).code).toBe(0);
    expect(await json('ls', 'invoices')).toEqual([]);
  });

  test('add, apply and show tell at once of what would keep a schedule from working', async () => {
    const action = { type: 'handler', handler: 'bil' };
    const lacking = 'no instance serving the pool "default" has the handler "bil", so it would be missed';
    expect(await define('mistyped-handler', action)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(lacking),
    });
    const schedules = ['mailed-1', 'mailed-2'].map((name) => ({
      name,
      ...NEVER,
      alerts: { mail: 'ops@example.com' },
      action: command('true'),
    }));
    const { stderr } = await runCli(['apply', '-'], { env, input: JSON.stringify({ schedules }) });
    expect(stderr).toBe(
      'warning: mailed-1 and 1 more: no instance has CRONCE_SMTP_URL, so its alerts cannot be mailed\n',
    );
    expect((await cli('show', 'mistyped-handler')).stdout).toContain(`Problem: ${lacking}`);
    expect((await cli('show', 'mailed-1')).stdout).toMatch(/Alerts +ops@example.com, the channels for all/);
  });

  test('run --wait shows the output and exits by the outcome', async () => {
    await cli('add', 'greet', '--every', '30d', '--', 'printf', '%s\n', '--hello');
    expect(await cli('run', 'greet', '--wait')).toMatchObject({
      code: 0,
      stdout: '--hello\n',
      stderr: expect.stringContaining('succeeded'),
    });
    expect((await cli('logs', 'greet')).stdout).toBe('--hello\n');
    await define('broken', command('echo oops; exit 3'));
    expect(await cli('run', 'broken', '--wait')).toMatchObject({
      code: 1,
      stdout: 'oops\n',
      stderr: expect.stringContaining('may have taken effect'),
    });
  });

  test('show answers the questions of the night, and its command runs as it is printed', async () => {
    const steps = (path) => ({
      type: 'steps',
      steps: [
        { name: 'close', action: http(receiver.url) },
        { name: 'bill', action: http(receiver.url + path) },
      ],
    });
    await define('month-end', steps('/ok'));
    await cli('run', 'month-end', '--wait');
    await define('month-end', steps('/status/429'), '--replace');
    await cli('run', 'month-end', '--wait');
    const { stdout } = await cli('show', 'month-end');
    for (const answer of [
      /Next +Fri 2190/,
      /Last success +\w{3} \d{4}/,
      /Usually takes +\d/,
      /answered 429/,
      /probably temporary/,
      /safe to go on/,
    ])
      expect(stdout).toMatch(answer);
    await define('month-end', steps('/ok'), '--replace');
    const suggested = /Run by hand +cronce (.*)/.exec(stdout)[1].split(' ');
    expect(await json(...suggested, '--wait')).toMatchObject({ outcome: 'succeeded', fromStep: 'bill' });
    for (const target of ['month-end', suggested[3]]) {
      const again = (await cli('show', target)).stdout;
      expect(again).toMatch(/Already run +as month-end@\S+ \(succeeded\)/);
      expect(again).not.toContain('cronce run');
    }
  });

  test('logs --follow prints while it runs, each part once, until cancel ends it', async ({ scope }) => {
    const gate = join(scope.folder(), 'gate');
    await define(
      'long',
      command(`echo first; until [ -e ${gate} ]; do sleep 0.05; done; seq 20000; sleep 600`),
    );
    await cli('run', 'long');
    const following = startProcess(scope, process.execPath, [PROGRAM, 'logs', 'long', '--follow'], { env });
    await eventually(() => following.lines.includes('first'));
    writeFileSync(gate, '');
    await eventually(() => following.lines.includes('20000'));
    expect((await cli('cancel', 'long')).stdout).toMatch(/cancelled - It may have taken effect/);
    await following.exited;
    expect(
      following.lines.filter((line) => ['first', '1', '20000'].includes(line) || line.includes('left out')),
    ).toHaveLength(4);
  });

  test("users' text stays text in a table and in a spreadsheet", async () => {
    await define('noted', http(receiver.url));
    const { id } = await json('run', 'noted', '--wait');
    await cli('note', id, '=HYPERLINK("x")\u001b[2J\nforged');
    const table = (await cli('history', 'noted')).stdout;
    expect(table).toContain(String.raw`\u001b[2J\nforged`);
    expect(table).not.toContain('\u001b');
    expect((await cli('history', 'noted', '--csv', '--since', '1h')).stdout).toMatch(
      /^id,schedule,.*\n.*,succeeded,.*"'=HYPERLINK\(""x""\)/,
    );
    expect(await json('history', 'noted', '--outcome', 'failed,lost')).toEqual([]);
  });

  test('apply shows the difference without credentials, and export then apply changes nothing', async ({
    scope,
  }) => {
    const [file, exported] = ['team.yaml', 'exported.yaml'].map((name) => join(scope.folder(), name));
    const write = (token, ...names) => {
      const schedules = names.map((name) => ({
        name,
        cron: '*/5 0 1 1 *',
        description: 'yes: #1\n two',
        action: http(receiver.url, {
          headers: { Authorization: `Bearer ${token}` },
          json: { n: '007', no: null },
        }),
      }));
      writeFileSync(file, JSON.stringify({ schedules }));
    };
    write('first-token', '1', 'old');
    await cli('apply', file);
    write('second-token', '1', 'new');
    const plan = (await cli('apply', file, '--prune', '--source', 'team.yaml', '--dry-run')).stdout;
    expect(plan).toMatch(
      /^\+ new .*\n~ 1\n +action.headers.Authorization: "Bearer \*\*\*" → "Bearer \*\*\*"\n- old\n.*nothing was changed/,
    );
    expect((await cli('apply', file, '--prune', '--source', 'team.yaml')).stdout).toContain(
      '1 created, 1 updated, 1 deleted, 0 unchanged',
    );
    writeFileSync(exported, (await cli('export', '--source', 'team.yaml')).stdout);
    expect((await cli('apply', exported, '--prune')).stdout).toBe(
      '0 created, 0 updated, 0 deleted, 2 unchanged\n',
    );
  });

  test('a token is made, limits what the CLI may do, and is revoked', async () => {
    const CRONCE_TOKEN = (await cli('token', 'create', 'reader')).stdout.trim();
    const as = (...args) => runCli(args, { env: { CRONCE_URL: server.url, CRONCE_TOKEN } });
    expect((await as('status')).stdout).toMatch(/is firing[^]*every write synced/);
    expect(await as('export')).toMatchObject({ code: 3, stderr: expect.stringContaining("admin's token") });
    expect((await cli('token', 'ls')).stdout).toMatch(/reader +viewer/);
    await cli('token', 'rm', 'reader');
    expect((await as('status')).code).toBe(3);
  });

  test('exit codes tell the kinds of trouble apart', async () => {
    expect(await cli('show', 'absent')).toMatchObject({
      code: 1,
      stderr: 'cronce: there is no schedule named "absent"\n',
    });
    expect((await cli('history', 'absent')).code).toBe(1);
    expect((await cli('add', 'x', '--cron', '61 * * * *', '--command', 'true')).code).toBe(2);
    expect((await cli('lss')).code).toBe(2);
    expect(await cli('ls', '--server', `http://127.0.0.1:${await freePort()}`)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('no answer'),
    });
    expect(await cli('ls', '--server', 'https://cronce.example')).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('no token'),
    });
  });
});

describe.concurrent('with no server', () => {
  test('next shows a change of the clocks among the times', async () => {
    const { stdout } = await runCli([
      'next',
      '30 1 * * *',
      '--timezone',
      'Europe/London',
      '--after',
      '2027-03-27',
      '--count',
      '3',
    ]);
    expect(stdout.split('\n').map((line) => line.trim().replace(/ {2,}.*/, ''))).toEqual([
      'At 01:30 (Europe/London)',
      'Sat 2027-03-27 01:30 Europe/London',
      'the clocks go forward 1h on Sun 2027-03-28 01:00',
      'Sun 2027-03-28 02:00 Europe/London',
      'Mon 2027-03-29 01:30 Europe/London',
      '',
    ]);
  });

  test('check accepts a good file, and names the line of a bad one', async () => {
    expect((await runCli(['check', `${ROOT}examples/schedules.yaml`])).stdout).toContain(
      'is valid: 3 schedules',
    );
    expect(
      await runCli(['check', '-'], { input: 'schedules:\n  - name: a\n    cron: */5 * * * *\n' }),
    ).toMatchObject({ code: 2, stderr: expect.stringMatching(/-:3: .*add quotes/) });
    expect(
      (await runCli(['check', '-'], { input: Buffer.from('\uFEFFschedules: []', 'utf16le') })).stderr,
    ).toContain('save it as UTF-8');
  });

  test('the JSON Schema accepts the example and marks a mistyped field', async () => {
    const validate = new Ajv({ strict: false }).compile(JSON.parse((await runCli(['schema'])).stdout));
    const example = parse(readFileSync(`${ROOT}examples/schedules.yaml`, 'utf8'));
    expect([validate({ ...example, 'x-anchor': {} }), validate.errors]).toEqual([true, null]);
    example.schedules[0].action.comand = 'x';
    expect(validate(example)).toBe(false);
  });

  test('--help and next load none of the heavy libraries', async ({ scope }) => {
    const hook = join(scope.folder(), 'hook.mjs');
    const resolve =
      'export function resolve(name, context, next) { if (/^(zod|ioredis|bullmq|hono|yaml|pino|undici)/.test(name)) throw new Error(name); return next(name, context); }';
    writeFileSync(
      hook,
      `import { register } from 'node:module'; register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(resolve)}`)});`,
    );
    const codeOf = async (...args) =>
      (await runCli(args, { env: { ...env, NODE_OPTIONS: `--import ${hook}` } })).code;
    expect([
      await codeOf('--help'),
      await codeOf('next', '@daily'),
      await codeOf('ls'),
      await codeOf('schema'),
    ]).toEqual([0, 0, 0, 1]);
  });
});
