import { readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { parseCrontab, splitInput } from '../../src/cli/crontab/parse.ts';
import { parseScheduleFile } from '../../src/cli/schedule-file/read.ts';
import { openActions } from '../support/actions.ts';
import { ROOT, runCli } from '../support/cronce.ts';
import { SEEDED } from '../support/property.ts';
import { test } from '../support/test.ts';

const sample = (name) => readFileSync(`${ROOT}test/cli/crontabs/${name}.crontab`, 'utf8');

async function imported(input, args = ['--timezone', 'UTC'], env = {}) {
  const result = await runCli(['import', '-', ...args], { input, env });
  return { ...result, schedules: result.stdout && parseScheduleFile('imported', result.stdout).schedules };
}

test("a user's crontab means what it did under cron", async () => {
  const { code, schedules } = await imported(sample('user'));
  const env = { SHELL: '/bin/sh', PATH: '/usr/local/bin:/usr/bin:/bin', APP: '/srv/shop app' };
  expect(code).toBe(0);
  expect(
    schedules.map(({ name, cron, timezone, action }) => [
      name.slice(0, -5),
      cron,
      timezone,
      action.command,
      action.stdin,
    ]),
  ).toEqual([
    ['prune', '@weekly', 'UTC', 'cd "$APP" && ./prune', undefined],
    ['tar', '09 03 * * mon-fri', 'UTC', 'tar czf /backups/shop-$(date +%F).tgz "$APP"', undefined],
    ['mail', '0 22 * * *', 'UTC', 'mail -s Late ops', 'Closing now.\nBye\n'],
    ['echo', '30 8 * * *', 'Europe/Warsaw', 'echo warsaw # a hash here belongs to the command', undefined],
    ['echo', '30 8 * * *', 'America/Chicago', 'echo chicago', undefined],
  ]);
  for (const schedule of schedules) {
    expect(schedule).toMatchObject({
      overlap: 'allow',
      action: { shell: '/bin/sh', cwd: '~', user: userInfo().username, env },
    });
    expect(schedule.alerts).toBeUndefined();
  }
});

test('a system crontab keeps its users and its MAILTO, and @reboot is reported by line', async () => {
  const { code, stdout, stderr, schedules } = await imported(sample('system'), [
    '--system',
    '--timezone',
    'UTC',
    '--pool',
    'web-1',
  ]);
  expect(schedules.map(({ name, action }) => [name.slice(0, -5), action.user])).toEqual([
    ['sweep', 'shop-worker'],
    ['weekly', 'root'],
    ['scrub', 'root'],
  ]);
  for (const schedule of schedules) {
    expect(schedule).toMatchObject({
      pool: 'web-1',
      alerts: { mail: ['ops@example.com'], output: true },
      action: { shell: '/bin/bash' },
    });
    expect(schedule.description).toBeUndefined();
  }
  expect([code, stderr, stdout]).toEqual([
    1,
    expect.stringContaining('line 7: not imported: @reboot'),
    expect.stringContaining('# Line 7 was not imported'),
  ]);
});

test('an imported job runs as under cron: its home, its variables by position, its input, and no pipefail', async ({
  scope,
}) => {
  const home = scope.folder();
  const { schedules } = await imported(
    `HOME=${home}\nA = 'one $PATH'\n* * * * * pwd; echo "$A" 100\\%; cat; false | true%in%put\nA=two\n`,
  );
  expect(await openActions(scope).perform(schedules[0].action)).toMatchObject({
    outcome: 'succeeded',
    output: `${home}\none $PATH 100%\nin\nput\n`,
  });
});

test('line ends, a byte-order mark and blank lines change nothing', async () => {
  const { schedules } = await imported(sample('user'));
  for (const text of [
    `\uFEFF${sample('user').replaceAll('\n', '\r\n')}\r\n`,
    sample('user').replaceAll('\n', '\n \n\t'),
  ]) {
    expect((await imported(text)).schedules).toEqual(schedules);
  }
});

test('comments become descriptions, and names hold when lines move, are retimed or gain neighbours', async () => {
  const lines = [
    '# Dumps the\n# database\n0 3 * * * nice -n 5 /usr/local/bin/db_backup.sh',
    '#0 4 * * * old\n0 5 * * * cd /app && php artisan',
  ];
  const before = (await imported(lines.join('\n'))).schedules;
  expect(before).toMatchObject([
    { name: expect.stringMatching(/^db-backup-\w{4}$/), description: 'Dumps the database' },
    { name: expect.stringMatching(/^artisan-/) },
  ]);
  expect(before[1].description).toBeUndefined();
  const after = (
    await imported(`@daily db_backup.sh --other\n${lines.toReversed().join('\n').replace('0 3', '0 2')}`)
  ).schedules;
  expect(after.slice(1).map(({ name }) => name)).toEqual(before.map(({ name }) => name).toReversed());
  expect(
    new Set((await imported('@daily x\n@daily x\n@hourly x')).schedules.map(({ name }) => name)).size,
  ).toBe(3);
});

test("without --timezone it writes in the host's zone and says so, and it offers --pool", async () => {
  const { schedules, stderr } = await imported('@daily true', [], { TZ: 'Asia/Tokyo' });
  expect(schedules[0].timezone).toBe('Asia/Tokyo');
  expect(stderr).toMatch(/this host's zone, Asia\/Tokyo[^]*--pool/);
});

test.for([
  ['@daily true\n61 * * * * true', 'line 2: not imported: cron: in the minute field', 1],
  ['@daily true\nnonsense', 'line 2: not imported: this is not a comment', 1],
  ['CRON_TZ=BST\n@daily true', 'line 2: not imported: timezone', 1],
  ['A={{secret.X}}\n@daily true', 'line 2: not imported: cronce would fill in', 1],
  [
    '*/90 * * * * true',
    'line 1: "*/90 * * * *" has a step longer than its field, so cron ran it as "*/60 * * * *"',
    0,
  ],
  ['@daily date +%F', 'line 1: as under cron, the command ends at its first "%"', 0],
  ['MAILTO=root\n@daily true', 'line 2: MAILTO=root names a local user', 0],
])('nothing changes in silence: %j', async ([input, remark, code]) => {
  expect(await imported(input)).toMatchObject({ code, stderr: expect.stringContaining(remark) });
});

test('a file that looks like the other format is refused by line, with nothing written', async ({
  scope,
}) => {
  const path = join(scope.folder(), 'crontab');
  writeFileSync(path, sample('system'));
  expect(await runCli(['import', path])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/crontab:5: "root" looks like a user.*add --system/),
  });
  expect(await imported(sample('user'), ['--system'])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/line 6: "cd" .*leave out --system/),
  });
});

test('every line is a job, a variable, a comment, blank, or reported; and escaped text comes back whole', async () => {
  const line = fc
    .array(fc.constantFrom('*', '5', '@daily', ' ', '\t', '=', 'A', '%', '\\', '"'), { maxLength: 14 })
    .map((parts) => parts.join(''));
  await fc.assert(
    fc.property(line, (text) => {
      const { jobs, remarks } = parseCrontab(`${text}\n@daily last`);
      const accounted = jobs.length - 1 + remarks.length + Object.keys(jobs.at(-1).variables).length;
      expect(accounted).toBe(text.trim() ? 1 : 0);
      expect(splitInput(`${text.replace(/[\\%]/g, '\\$&')}.`, true)).toEqual({ command: `${text}.` });
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test('a job is named after its program and not its lock, and a guard is remarked on', async () => {
  const { schedules, stderr } = await imported(
    '@daily /usr/bin/flock -w 5 /run/x /opt/sync.sh\n@daily [ -f /x ] && report\n',
  );
  expect(schedules.map(({ name }) => name.slice(0, -5))).toEqual(['sync', 'report']);
  expect(stderr).toContain('line 2: whenever its test is false');
});
