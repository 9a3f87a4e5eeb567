import { describe, expect, test } from 'vitest';
import { parseScheduleFile } from '../../src/cli/schedule-file/read.ts';
import { runCli } from '../support/cronce.ts';

async function imported(input, ...args) {
  const result = await runCli(['import', '-', '--timezone', 'UTC', ...args], { input });
  return {
    ...result,
    schedules: result.stdout ? parseScheduleFile('imported', result.stdout).schedules : [],
  };
}

const runs = (command, fields = {}) => ({ ...fields, action: { command } });

describe.concurrent('where crons disagree', () => {
  test.for([
    ['0 1 * * * sleep $((RANDOM % 60)); job', 'ends at its first "%"', runs('sleep $((RANDOM')],
    ['0 1 * * * -n job', '-n is taken out', runs('job')],
    ['15~45 1 * * * job', 'at random', runs('job', { cron: '15 1 * * *', jitter: '31m' })],
    ['CRON_TZ=Asia/Tokyo\n0 1 * * * job', 'the others ignore it', runs('job', { timezone: 'Asia/Tokyo' })],
    ['0 1 */2 * MON job', 'when either does', runs('job', { cron: '0 1 */2 * MON' })],
    ['MAILTO=$USER@example.com\n0 1 * * * job', 'cronie expands', runs('job')],
  ])('%j is imported with a remark', async ([line, remark, schedule]) => {
    expect(await imported(`${line}\n`)).toMatchObject({
      stderr: expect.stringContaining(remark),
      schedules: [schedule],
    });
  });

  test.for([
    ['*/2 * * * * * * job', [], '--dialect supercronic'],
    ['0 1 * * * job \\\n  --all', [], '--dialect busybox'],
    ['0 1 * * * -n job', ['--dialect', 'debian'], 'no such option'],
    ['0 1 * * * /usr/bin/job --all', ['--system'], 'user'],
    ['1 5 cron.daily run-parts /etc/cron.daily\n@monthly 15 cron.monthly job', [], 'anacrontab'],
    ['0 1 * * * echo caf\xe9', [], 'not UTF-8'],
  ])('%j is not imported', async ([line, args, cause]) => {
    const { code, stderr, schedules } = await imported(Buffer.from(`${line}\n`, 'latin1'), ...args);
    expect([code === 0, schedules]).toEqual([false, []]);
    expect(stderr).toContain(cause);
  });

  test.for([
    ['supercronic', '*/2 * * * * * * date +%F', runs('date +%F', { cron: '*/2 * * * * *', overlap: 'skip' })],
    ['busybox', '0 1 */2 * MON job \\\n--all', runs('job --all', { cron: '0 1 1-31/2 * MON' })],
    ['debian', 'CRON_TZ=Asia/Tokyo\n0 1 * * * job', runs('job', { timezone: 'UTC' })],
    ['cronie', '0 1 * * * job', { action: { env: { PATH: expect.stringContaining('/usr/sbin') } } }],
    ['freebsd', '@every_minute -q job', runs('job', { cron: '* * * * *' })],
    ['openbsd', '~ 1 * * * -s job', runs('job', { cron: '0 1 * * *', jitter: '1h', overlap: 'skip' })],
    ['netbsd', '?10-19 1 * * * job', runs('job', { cron: '10 1 * * *', jitter: '10m' })],
  ])('as %s reads %j', async ([dialect, line, schedule]) => {
    expect(await imported(`${line}\n`, '--dialect', dialect)).toMatchObject({
      code: 0,
      schedules: [schedule],
    });
  });
});

test('a stray byte in a comment does not cost the file', async () => {
  const input = Buffer.from('# caf\xe9\n\n0 1 * * * job\n', 'latin1');
  expect(await imported(input)).toMatchObject({ code: 0, schedules: [runs('job')] });
});
