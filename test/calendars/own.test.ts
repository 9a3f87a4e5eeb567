import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { DAY, HOUR } from '../../src/model/duration.ts';
import { ZONE_DATA } from '../../src/timing/zone.ts';
import { moveCursor, startOffice } from '../recovery/support.ts';
import { command, http, ROOT, startCronce } from '../support/cronce.ts';
import { test } from '../support/test.ts';
import { eventually, untilPast } from '../support/wait.ts';

const action = command('true');
const dateIn = (days) => new Date(Date.now() + days * DAY).toISOString().slice(0, 10);
const define = (cronce, name, calendar) => cronce.call('PUT', `/v1/calendars/${name}`, calendar);
const nextOf = async (cronce, name) => (await cronce.get(`/v1/schedules/${name}`)).nextAt;
/** 25 June 2100 is a Friday. */
const PAYROLL = { cron: '0 9 25 * *', startAt: '2100-06-01', calendar: 'desk', roll: 'preceding', action };

describe.concurrent("a calendar of one's own", () => {
  test('an edit retimes its schedules, also through a calendar that includes it, and is audited', async ({
    scope,
  }) => {
    const { cronce } = await startOffice(scope);
    expect((await cronce.request('PUT', '/v1/schedules/payroll', PAYROLL)).body.detail).toContain(
      'no calendar named "desk"',
    );
    await define(cronce, 'firm', { include: 'gb-eng' });
    await define(cronce, 'desk', { include: ['firm', 'target'] });
    expect((await cronce.put('payroll', PAYROLL)).nextAt).toBe('2100-06-25T09:00:00.000Z');

    const { timings } = await define(cronce, 'firm', {
      include: 'gb-eng',
      closed: [{ date: '2100/6/25', name: 'Move' }],
    });
    expect(timings.payroll.after).toBe('2100-06-24T09:00:00.000Z');
    expect(await nextOf(cronce, 'payroll')).toBe(timings.payroll.after);
    const { action: _action, ...timing } = PAYROLL;
    expect((await cronce.post('/v1/preview', { ...timing, count: 1 })).closed).toEqual([
      { date: '2100-06-25', reason: 'Move', movedTo: '2100-06-24' },
    ]);
    expect((await cronce.all('/v1/audit', { type: 'calendar_set' }))[0].changes).toEqual([
      { field: 'closed', before: [], after: ['2100-06-25'] },
    ]);
    const { body: view } = await cronce.request('GET', '/v1/schedules/payroll');
    expect((await cronce.put('payroll', view)).revision).toBe(view.revision);
  });

  test('a change that would break something is refused whole', async ({ scope }) => {
    const { cronce } = await startOffice(scope);
    await define(cronce, 'firm', {});
    await define(cronce, 'desk', { include: 'firm' });
    await cronce.put('mondays', { cron: '0 9 * * MON', calendar: 'desk', action });
    for (const [method, name, body, cause] of [
      ['DELETE', 'desk', undefined, 'mondays'],
      ['DELETE', 'firm', undefined, '"desk" includes it'],
      ['PUT', 'firm', { include: 'desk' }, 'makes a cycle'],
      ['PUT', 'firm', { weekend: ['Monday'] }, '"mondays" would be ended'],
      ['PUT', 'firm', { closed: ['04/06/2027'] }, 'year first'],
      ['PUT', 'nyse', {}, 'built-in'],
    ])
      expect((await cronce.request(method, `/v1/calendars/${name}`, body)).body.detail).toContain(cause);
    expect(await cronce.all('/v1/calendars')).toMatchObject([
      { name: 'desk', schedules: 1 },
      { name: 'firm' },
    ]);
    expect(await cronce.all('/v1/audit', { type: 'calendar_set' })).toHaveLength(2);
  });

  test('closing today stops the firing on every instance, and opening it goes on', async ({ scope }) => {
    const { cronce, receiver, start, keysOf } = await startOffice(scope);
    await start();
    await define(cronce, 'desk', { weekend: [] });
    await cronce.put('tick', { every: '1s', calendar: 'desk', action: http(receiver.url) });
    await cronce.recorded('tick', 'succeeded', 2);
    await define(cronce, 'desk', { weekend: [], closed: [dateIn(0), dateIn(1)] });
    const closedAt = Date.now();
    await untilPast(closedAt + 2000);
    expect(
      receiver.of('tick').filter(({ headers }) => Date.parse(headers['cronce-scheduled-for']) > closedAt),
    ).toEqual([]);
    const count = keysOf('tick').length;
    await define(cronce, 'desk', { weekend: [] });
    await eventually(() => keysOf('tick').length > count);
    expect(new Set(keysOf('tick')).size).toBe(keysOf('tick').length);
  });

  test("a month's work that ran early is not run again when its day is opened", async ({ scope }) => {
    const { cronce, receiver, keysOf } = await startOffice(scope);
    await define(cronce, 'desk', { weekend: [], closed: [dateIn(1)] });
    const nominal = new Date(Date.now() + DAY + 3000);
    const cron = `${nominal.getUTCSeconds()} ${nominal.getUTCMinutes()} ${nominal.getUTCHours()} ${nominal.getUTCDate()} * *`;
    await cronce.put('invoices', { cron, calendar: 'desk', roll: 'preceding', action: http(receiver.url) });
    await cronce.recorded('invoices', 'succeeded');
    await define(cronce, 'desk', { weekend: [] });
    expect(Date.parse(await nextOf(cronce, 'invoices'))).toBeGreaterThan(Date.now() + 20 * DAY);
    expect(keysOf('invoices')).toHaveLength(1);
  });

  test("a month's work is not lost in silence when closing its day moves it into the past", async ({
    scope,
  }) => {
    const { cronce } = await startOffice(scope);
    await define(cronce, 'desk', { weekend: [] });
    const cron = `0 0 ${new Date(Date.now() + DAY).getUTCDate()} * *`;
    await cronce.put('invoices', { cron, calendar: 'desk', roll: 'preceding', action });
    const { timings } = await define(cronce, 'desk', { weekend: [], closed: [dateIn(1)] });
    expect(timings.invoices.missed).toHaveLength(1);
    expect(await cronce.get('/v1/schedules/invoices')).toMatchObject({ unresolved: 1 });
  });

  const soon = () => new Date(Date.now() + 3000);
  const timeOf = (at) => `${at.getUTCSeconds()} ${at.getUTCMinutes()} ${at.getUTCHours()}`;
  const tomorrow = () => new Date(+soon() + DAY);

  test.for([
    ['a one-off', () => ({ at: tomorrow() })],
    [
      'one of two times in a day',
      (at = tomorrow()) => ({ cron: `${timeOf(at)},${(at.getUTCHours() + 12) % 24} ${at.getUTCDate()} * *` }),
    ],
  ])(
    '%s that ran early is skipped when its day is opened, also after a further edit',
    async ([, timing], { scope }) => {
      const { cronce } = await startOffice(scope);
      await define(cronce, 'desk', { weekend: [], closed: [dateIn(1)] });
      await cronce.put('early', { ...timing(), calendar: 'desk', roll: 'preceding', action });
      const [{ scheduledFor }] = await cronce.recorded('early', 'succeeded');
      const again = new Date(Date.parse(scheduledFor) + DAY).toISOString();
      await define(cronce, 'desk', { weekend: [], closed: [dateIn(1), dateIn(200)] });
      await define(cronce, 'desk', { weekend: [] });
      const { timing: change } = await cronce.put('early', {
        ...(await cronce.get('/v1/schedules/early')),
        jitter: '1s',
      });
      expect(change.after).not.toBe(again);
      expect(change.skipped).toContain(again);
    },
  );

  test('past its last day occurrences are missed, and people are warned', async ({ scope }) => {
    const { redis, receiver } = await startOffice(scope);
    const cronce = await startCronce(scope, { redis, args: ['--alert-webhook', `${receiver.url}/alerts`] });
    await define(cronce, 'desk', { weekend: [], through: dateIn(30) });
    await cronce.put('tick', { every: '1s', calendar: 'desk', action });
    await eventually(async () =>
      (await cronce.get('/v1/status')).problems.join().includes(`"desk" ends on ${dateIn(30)}`),
    );
    await eventually(() => receiver.arrivals.some(({ body }) => body.includes('calendar_ending')));
    await define(cronce, 'desk', { weekend: [], through: dateIn(-1) });
    expect((await cronce.recorded('tick', 'missed'))[0].failure.code).toBe('calendar_ended');
    await define(cronce, 'desk', { weekend: [] });
    expect((await cronce.get('/v1/status')).problems.join()).not.toContain('"desk"');
  });

  test('a schedule file brings its iCalendar file, and export gives the same back', async ({ scope }) => {
    const [{ cronce, cli }, folder] = [await startOffice(scope), scope.folder()];
    const lines = [
      'BEGIN:VCALENDAR',
      'BEGIN:VEVENT',
      'DTSTART;VALUE=DATE:21000625',
      'SUMMARY:Move',
      'END:VEVENT',
      'END:VCALENDAR',
    ];
    writeFileSync(join(folder, 'desk.ics'), `\uFEFF${lines.join('\r\n')}`);
    const file = {
      source: 'bank',
      calendars: { desk: { include: ['gb-eng'], file: 'desk.ics' } },
      schedules: [{ name: 'payroll', ...PAYROLL }],
    };
    writeFileSync(join(folder, 'jobs.yaml'), JSON.stringify(file));
    expect(await cli('apply', join(folder, 'jobs.yaml'))).toMatchObject({ code: 0 });
    expect(await nextOf(cronce, 'payroll')).toBe('2100-06-24T09:00:00.000Z');
    const next = await cli(
      'next',
      '0 9 25 * *',
      '--calendar',
      'desk',
      '--roll',
      'preceding',
      '--after',
      '2100-06-01',
    );
    expect(next.stdout).toContain('25 Jun is closed: Move');
    expect((await cli('calendar', 'show', 'desk', '--year', '2100')).stdout).toMatch(/Move[^]*Christmas Day/);

    writeFileSync(join(folder, 'again.yaml'), (await cli('export', '--source', 'bank')).stdout);
    const again = JSON.parse((await cli('apply', join(folder, 'again.yaml'), '--json')).stdout);
    expect(again).toMatchObject({ unchanged: ['payroll'], calendars: { unchanged: ['desk'] } });
    await cli('calendar', 'set', 'desk', '--open', '2100-06-25');
    expect(await nextOf(cronce, 'payroll')).toBe('2100-06-25T09:00:00.000Z');
  });
});

describe.concurrent('zone data', () => {
  test.for([-HOUR, HOUR])(
    'a cursor that older data put %d ms off fires once, at the right hour',
    async (off, { scope }) => {
      const { cronce, redis, receiver, start, keysOf } = await startOffice(scope);
      const right = new Date(Math.ceil(Date.now() / 1000) * 1000 + (off > 0 ? 12_000 : 2 * HOUR));
      const cron = `${right.getUTCSeconds()} ${right.getUTCMinutes()} ${right.getUTCHours()} * * *`;
      await cronce.put('daily', { cron, action: http(receiver.url) });
      await cronce.stop();
      await moveCursor(redis.admin, '{office}', 'daily', +right + off, +right);
      await redis.admin.hset('{office}:meta', 'zoneData', '2025c');

      const upgraded = await start();
      await eventually(async () => (await redis.admin.hget('{office}:meta', 'zoneData')) === ZONE_DATA);
      if (off > 0) await upgraded.recorded('daily', 'succeeded');
      expect(Date.parse(await nextOf(upgraded, 'daily'))).toBe(+right + (off > 0 ? DAY : 0));
      expect(keysOf('daily')).toHaveLength(off > 0 ? 1 : 0);
    },
  );

  test('it is a problem while instances differ', async ({ scope }) => {
    const { cronce, redis } = await startOffice(scope);
    const older = join(scope.folder(), 'older.cjs');
    writeFileSync(
      older,
      `require(${JSON.stringify(`${ROOT}node_modules/moment-timezone`)}).tz.dataVersion = '2025c';`,
    );
    await startCronce(scope, { redis, prefix: 'office', node: ['--require', older] });
    const status = await cronce.get('/v1/status');
    expect(status.instances.map(({ zoneData }) => zoneData).toSorted()).toEqual(['2025c', ZONE_DATA]);
    expect(status.problems.join()).toContain('2025c');
  });
});
