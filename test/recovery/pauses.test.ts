import { describe, expect } from 'vitest';
import { http, NEVER } from '../support/cronce.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { startOffice } from './support.ts';

const office = await startOffice(fileScope());
const { cronce, receiver } = office;
const action = http(receiver.url);
const view = (name) => cronce.get(`/v1/schedules/${name}`);

describe.concurrent('a pause', () => {
  test('can begin later, and skips only what falls due in it', async () => {
    await cronce.put('later', { every: '1s', overlap: 'allow', action });
    const second = Math.ceil(Date.now() / 1000) * 1000 + 2000;
    const from = new Date(second + 1500).toISOString();
    expect(await cronce.post('/v1/schedules/later/pause', { from, until: '2s' })).toMatchObject({
      paused: null,
      plannedPauses: [{ since: from, until: new Date(second + 3500).toISOString() }],
    });
    await eventually(async () => Date.parse((await view('later')).lastSuccessAt) > second + 3500);
    expect(await cronce.history('later', { outcome: 'skipped' })).toMatchObject([
      { scheduledFor: new Date(second + 2000).toISOString(), count: 2, unresolved: 0 },
    ]);
    await cronce.call('DELETE', '/v1/schedules/later');
  });

  test("that is planned moves the next time, and outlasts the end of today's", async () => {
    await cronce.put('freeze', { cron: '0 9 * * *', timezone: 'Asia/Tokyo', startAt: '2100-01-01', action });
    const planned = await cronce.post('/v1/schedules/freeze/pause', {
      from: '2100-01-01 08:00',
      until: '2d',
    });
    expect(planned.nextAt).toBe('2100-01-03T00:00:00.000Z');
    await cronce.post('/v1/schedules/freeze/pause');
    expect(await cronce.post('/v1/schedules/freeze/resume')).toMatchObject({
      paused: null,
      plannedPauses: [{}],
    });
    expect((await office.cli('resume', 'freeze')).stdout).toContain('will be paused');
    expect((await office.cli('resume', 'freeze', '--planned')).stdout).toContain(
      'Called off 1 planned pause',
    );
    expect((await view('freeze')).nextAt).toBe('2100-01-01T00:00:00.000Z');
  });

  test('of a tag is lifted alone, also where the tag has gone', async () => {
    for (const name of ['a', 'b', 'c'])
      await cronce.put(name, { ...NEVER, tags: name === 'c' ? [] : ['eu/1'], action });
    await cronce.post('/v1/schedules/a/pause', { note: 'its own' });
    expect((await office.cli('pause', '--tag', 'eu/1', '--note', 'freeze')).stdout).toContain(
      'Paused 2 schedules',
    );
    expect([(await view('b')).paused, (await view('c')).paused]).toMatchObject([{ tag: 'eu/1' }, null]);
    await cronce.put('b', { ...NEVER, action });
    expect(await cronce.post('/v1/tags/eu%2F1/resume')).toEqual({ schedules: ['a', 'b'] });
    expect([(await view('a')).paused, (await view('b')).paused]).toMatchObject([{ note: 'its own' }, null]);
    expect(await cronce.post('/v1/tags/eu%2F1/resume')).toEqual({ schedules: [] });
    expect((await cronce.request('POST', '/v1/tags/mistyped/pause')).status).toBe(404);
  });

  test("of a tag leaves that tag's planned freeze, which says what it will skip", async () => {
    await cronce.put('close', { cron: '0 18 L * *', startAt: '2100-01-01', tags: ['eom'], action });
    const { stdout } = await office.cli(
      'pause',
      '--tag',
      'eom',
      '--from',
      '2100-02-20',
      '--until',
      '2100-03-02',
    );
    expect(stdout).toContain('The first occurrence of close that is skipped is Sun 2100-02-28 18:00');
    await cronce.post('/v1/tags/eom/pause', { note: 'incident' });
    await cronce.post('/v1/tags/eom/resume');
    expect(await view('close')).toMatchObject({ paused: null, plannedPauses: [{ tag: 'eom' }] });
    await cronce.post('/v1/tags/eom/resume', { planned: true });
    expect((await view('close')).plannedPauses).toEqual([]);
    expect((await cronce.get('/v1/audit?schedule=close')).items[0]).toMatchObject({
      type: 'resumed',
      since: '2100-02-20T00:00:00.000Z',
    });
  });

  test.for([
    [{ from: '2020-01-01' }, 'from'],
    [{ from: '2100-01-02', until: '2100-01-01' }, 'until'],
    [{ until: 'tomorrow' }, 'until'],
  ])('of %j is refused by its field', async ([request, field]) => {
    await cronce.put('refused', { ...NEVER, action });
    expect((await cronce.request('POST', '/v1/schedules/refused/pause', request)).body.errors).toMatchObject([
      { field },
    ]);
  });
});
