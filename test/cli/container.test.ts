import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { command, runCli, startCronce } from '../support/cronce.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

function fileIn(scope, name, text) {
  const path = join(scope.folder(), name);
  writeFileSync(path, text);
  return path;
}

const commands = async (cronce) => (await cronce.all('/v1/schedules')).map(({ action }) => action.command);
const output = (cronce) =>
  cronce
    .logs()
    .filter((line) => line.output)
    .map(({ msg }) => msg);

/** Returns the line that the log then has about the file. */
async function reload(cronce, path, text) {
  const before = cronce.logs().length;
  writeFileSync(path, text);
  cronce.child.kill('SIGHUP');
  return (
    await eventually(() =>
      cronce
        .logs()
        .slice(before)
        .find(({ msg }) => /unchanged|applied again/.test(msg)),
    )
  ).msg;
}

test('serve runs a crontab, under the names that import gives, and logs its output', async ({ scope }) => {
  const path = fileIn(scope, 'jobs', '\uFEFF# Greets\r\nWHO=world\r\n\r\n* * * * * * * echo hello $WHO\r\n');
  const cronce = await startCronce(scope, {
    args: [path, '--dialect', 'supercronic'],
    env: { CRONCE_LOG_OUTPUT: 'yes' },
  });
  const line = await eventually(() => cronce.logs().find((each) => each.output));
  const [{ name }] = parse((await runCli(['import', path, '--dialect', 'supercronic'])).stdout).schedules;
  expect(line).toMatchObject({ msg: 'hello world', schedule: name, id: expect.stringContaining(`${name}@`) });
});

test('SIGHUP applies a crontab again, and keeps the old one if any of the new is bad', async ({ scope }) => {
  const path = fileIn(scope, 'crontab', '0 9 1 1 * echo old\n');
  const cronce = await startCronce(scope, { args: [path] });
  for (const [text, cause] of [
    ['0 9 1 1 * echo new\n0 25 * * * echo bad\n', 'crontab:2: '],
    ['@reboot echo new\n', 'crontab:1: '],
    ['export A=1\n0 9 1 1 * echo new\n', 'crontab:1: '],
    ['', 'it has no job'],
    ['PATH=/bin\n', 'it has no job'],
  ])
    expect(await reload(cronce, path, text)).toMatch(new RegExp(`schedules are as they were.*${cause}`));
  expect(await commands(cronce)).toEqual(['echo old']);
  expect(await reload(cronce, path, '0 9 1 1 * echo new\n')).toContain(
    '1 created, 0 updated, 0 unchanged, 1 deleted',
  );
  expect(await commands(cronce)).toEqual(['echo new']);
});

test('SIGHUP applies a schedule file again, and leaves a running command alone', async ({ scope }) => {
  const gate = join(scope.folder(), 'gate');
  const text = (cron) =>
    JSON.stringify({
      schedules: [{ name: 'long', cron, action: command(`until [ -e ${gate} ]; do sleep 0.05; done`) }],
    });
  const path = fileIn(scope, 'schedules', text('0 9 1 1 *'));
  const cronce = await startCronce(scope, { args: [path] });
  const { id } = await cronce.run('long');
  await cronce.recorded('long', 'running');
  expect(await reload(cronce, path, text('0 9 2 1 *'))).toContain('1 updated');
  expect(await reload(cronce, path, 'schedules: [')).toContain('as they were');
  writeFileSync(gate, '');
  expect((await cronce.finished(id)).outcome).toBe('succeeded');
});

test('with no file, SIGHUP stops the server', async ({ scope }) => {
  expect(await (await startCronce(scope)).stop('SIGHUP')).toBe(0);
});

test('on an outside Redis a crontab needs --source, so that an edited job does not run twice', async ({
  scope,
}) => {
  const [redis, path] = [await startRedis(scope), fileIn(scope, 'crontab', '0 9 1 1 * echo old\n')];
  await expect(startCronce(scope, { redis, args: [path] })).rejects.toThrow('needs --source');
  const cronce = await startCronce(scope, { redis, args: [path, '--source', 'web-1', '--pools', 'web-1'] });
  await reload(cronce, path, '0 9 1 1 * echo new\n');
  expect(await cronce.all('/v1/schedules')).toMatchObject([
    { source: 'web-1', pool: 'web-1', action: { command: 'echo new' } },
  ]);
});

test('--log-output masks secrets, cuts long lines, and bounds a flood', async ({ scope }) => {
  const cronce = await startCronce(scope, {
    args: ['--log-output'],
    env: { CRONCE_SECRET_KEY: 'first-half\nsecond-half' },
  });
  const text = `echo "key $KEY"; printf first-; sleep 0.05; echo half; printf 'é\\r\\n' >&2; head -c 99999 /dev/zero | tr '\\0' x`;
  await cronce.perform(command(text, { env: { KEY: '{{secret.KEY}}' } }));
  await eventually(() => output(cronce).length === 5);
  expect(output(cronce)).toEqual([
    'key ***',
    '***',
    '***',
    'é',
    expect.stringMatching(/^x{8192}\n\[… 83615 bytes left out …\]\nx{8192}$/),
  ]);
  await cronce.perform(command('seq 500000'));
  await eventually(() => cronce.logs().some(({ msg }) => /^left out [\d,]+ lines of output/.test(msg)));
});

test('lines that share a command keep their names through edits', async ({ scope }) => {
  const path = fileIn(scope, 'crontab', '0 9 1 1 * echo same\n');
  const cronce = await startCronce(scope, { args: [path] });
  const namesAfter = async (...hours) => {
    await reload(cronce, path, hours.map((hour) => `0 ${hour} 1 1 * echo same\n`).join(''));
    const stored = await cronce.all('/v1/schedules');
    return hours.map((hour) => stored.find(({ cron }) => cron === `0 ${hour} 1 1 *`).name);
  };
  const [first] = await namesAfter(9);
  const [second, kept] = await namesAfter(5, 9);
  expect(kept).toBe(first);
  expect(await namesAfter(6, 9)).toEqual([second, first]);
  expect(await namesAfter(10, 7)).toEqual([first, second]);
  expect(await namesAfter(6, 9)).toEqual([second, first]);
  expect(await namesAfter(5, 6, 9)).toEqual([`${second}-2`, second, first]);
  expect(await namesAfter(6)).toEqual([second]);
});
