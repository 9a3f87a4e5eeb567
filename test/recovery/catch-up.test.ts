import { describe, expect, vi } from 'vitest';
import { ROOT } from '../../src/model/access.ts';
import { instantOf } from '../../src/model/occurrence-id.ts';
import { Plan } from '../../src/scheduler/control/catch-up-plan.ts';
import { TURN, WAIT } from '../../src/store/format/lines.ts';
import { checkChainsScript, startCatchUp } from '../../src/store/recovery/catch-ups.ts';
import { command, http, NEVER, startCronce } from '../support/cronce.ts';
import { startRedis } from '../support/redis.ts';
import { startStore } from '../support/store.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { crowd, soon } from '../waiting/support.ts';
import { moveCursor, startOffice } from './support.ts';

const office = await startOffice(fileScope());
const { cronce, refuse, receiver } = office;
const plan = (scope) => cronce.post('/v1/catch-up', { ...scope, dryRun: true });
const start = (scope) => cronce.post('/v1/catch-up', scope);

describe.concurrent('a catch-up', () => {
  test('runs oldest first and one at a time, under the original keys, and is safe to repeat', async () => {
    const ids = await office.outage('ordered', 6, { overlap: 'allow' });
    expect((await plan({ schedule: 'ordered' })).runs.map((run) => run.for)).toEqual(ids);
    expect(office.keysOf('ordered')).toEqual([]);
    const replies = await Promise.all([1, 2, 3].map(() => start({ schedule: 'ordered' })));
    const started = replies.filter(({ id }) => id);
    expect(started).toHaveLength(1);
    expect(await office.finished(started[0].id)).toMatchObject({
      total: 6,
      succeeded: 6,
      failed: 0,
      dropped: 0,
    });
    expect(office.keysOf('ordered')).toEqual(ids);
    const runs = await Promise.all(started[0].runs.map(({ id }) => cronce.get(`/v1/occurrences/${id}`)));
    expect(runs.slice(1).every(({ startedAt }, index) => startedAt >= runs[index].finishedAt)).toBe(true);
    expect(await start({ schedule: 'ordered' })).toEqual({ runs: [], left: [] });
  });

  test("stops at a schedule's first failure, and goes on from there when asked again", async () => {
    const [ids, others] = await Promise.all(
      ['halting', 'going'].map((name) => office.outage(name, 4, { tags: ['pair'] })),
    );
    refuse.set(ids[1], 401);
    const { failures, ...counts } = await office.catchUp({ tag: 'pair' });
    expect(counts).toMatchObject({ total: 8, succeeded: 5, failed: 1, dropped: 2 });
    expect((await cronce.get(`/v1/occurrences/${failures[0]}`)).for).toBe(ids[1]);
    expect([office.keysOf('halting'), office.keysOf('going')]).toEqual([ids.slice(0, 2), others]);
    refuse.delete(ids[1]);
    expect(await office.catchUp({ tag: 'pair' })).toMatchObject({ total: 3, succeeded: 3 });
  });

  test('never forces, and says why it leaves each', async () => {
    refuse.set('doubtful', 500).set('deleted', 401);
    const [doubtful, deleted] = await Promise.all(
      ['doubtful', 'deleted'].map((name) => office.once(name, { tags: ['left'] })),
    );
    await cronce.call('DELETE', '/v1/schedules/deleted');
    const { id, runs, left } = await start({ tag: 'left' });
    expect([id, runs]).toEqual([undefined, []]);
    expect(Object.fromEntries(left.map((each) => [each.id, each.reason]))).toEqual({
      [doubtful.id]: expect.stringContaining('may have taken effect'),
      [deleted.id]: 'its schedule has been deleted',
    });
  });

  test('runs only the latest with the recovery next, which resolves the rest', async () => {
    const ids = await office.outage('latest', 5, { recovery: 'next' });
    expect(await plan({ schedule: 'latest' })).toMatchObject({
      runs: [{ for: ids[4] }],
      left: [{ count: 4 }],
    });
    await office.catchUp({ schedule: 'latest' });
    expect([office.keysOf('latest'), await office.unresolved('latest')]).toEqual([[ids[4]], 0]);
  });

  test('keeps to since and until, and takes paused occurrences only if asked', async () => {
    const ids = await office.outage('bounded', 5);
    const [since, until] = [ids[1], ids[2]].map((id) => new Date(instantOf(id)).toISOString());
    await office.catchUp({ schedule: 'bounded', since, until });
    expect(office.keysOf('bounded')).toEqual(ids.slice(1, 3));

    const frozen = { recovery: 'manual', action: http(receiver.url) };
    await cronce.put('frozen', { ...frozen, ...NEVER });
    await cronce.post('/v1/schedules/frozen/pause');
    const startAt = new Date(Date.now() + 3000);
    const endAt = new Date(startAt.getTime() + 2500);
    await cronce.put('frozen', { ...frozen, every: '1s', startAt, endAt });
    await eventually(async () => (await cronce.history('frozen'))[0].count === 3);
    expect((await plan({ schedule: 'frozen' })).runs).toEqual([]);
    expect(await office.catchUp({ schedule: 'frozen', paused: true })).toMatchObject({
      total: 3,
      succeeded: 3,
    });
    expect(await plan({ schedule: 'frozen', paused: true })).toEqual({ runs: [], left: [] });
  });

  test('goes on from the step that failed', async () => {
    const steps = ['one', 'two'].map((name) => ({ name, action: http(receiver.url) }));
    const [id] = await office.outage('stepped', 1, { action: { type: 'steps', steps } });
    refuse.set(`${id}/two`, 401);
    await office.catchUp({ schedule: 'stepped' });
    refuse.delete(`${id}/two`);
    await office.catchUp({ schedule: 'stepped' });
    expect(office.keysOf('stepped')).toEqual([`${id}/one`, `${id}/two`, `${id}/two`]);
  });

  test('leaves a step that a plain run may have done', async () => {
    const steps = ['one', 'two'].map((name) => ({ name, action: http(receiver.url) }));
    const [id] = await office.outage('plainly', 1, { action: { type: 'steps', steps } });
    refuse.set(`${id}/two`, 401);
    await office.catchUp({ schedule: 'plainly' });
    await cronce.finished((await cronce.run('plainly')).id);
    expect(await plan({ schedule: 'plainly' })).toMatchObject({ runs: [], left: [{ id }] });
  });

  test('takes a tag that was given after the outage, and a paused schedule only by its name', async () => {
    await office.outage('tagged-late', 2);
    await cronce.put('tagged-late', { ...(await cronce.get('/v1/schedules/tagged-late')), tags: ['late'] });
    expect((await plan({ tag: 'late' })).runs).toHaveLength(2);
    expect((await cronce.request('POST', '/v1/catch-up', { tag: 'mistyped' })).status).toBe(404);
    await cronce.post('/v1/schedules/tagged-late/pause');
    expect(await plan({ tag: 'late' })).toMatchObject({
      runs: [],
      left: [{ reason: expect.stringContaining('is paused') }],
    });
    expect(await office.catchUp({ schedule: 'tagged-late' })).toMatchObject({ succeeded: 2 });
  });

  test('gives up a run that waits, when a plain run may do its work', async () => {
    await cronce.call('PUT', '/v1/limits/lock', { concurrent: 1 });
    office.hang.add('holder');
    const holding = office.once('holder', { limit: 'lock' });
    await office.outage('overtaken', 1, { limit: 'lock', overlap: 'wait', startWithin: '1m' });
    await cronce.recorded('holder', 'running');
    const { id } = await start({ schedule: 'overtaken' });
    await cronce.recorded('overtaken', 'pending');
    const plain = await cronce.run('overtaken');
    expect(await office.finished(id)).toMatchObject({ dropped: 1 });
    await eventually(() => office.held.length > 0);
    office.release();
    await Promise.all([holding, cronce.finished(plain.id)]);
    expect(office.keysOf('overtaken')).toEqual([plain.id]);
  });

  test('runs a retimed period once', async () => {
    const action = http(receiver.url);
    const today = Math.floor(Date.now() / 86_400_000) * 86_400_000;
    const daily = (at) => ({ every: '1d', startAt: new Date(at).toISOString(), startWithin: '1s', action });
    await cronce.put('retimed', daily(today - 86_400_000));
    await moveCursor(office.redis.admin, '{office}', 'retimed', today - 86_400_000);
    await eventually(async () => (await office.unresolved('retimed')) === 2);
    await cronce.put('retimed', daily(today + 86_399_000));
    const { runs, left } = await plan({ schedule: 'retimed' });
    expect([runs.length, left]).toMatchObject([
      1,
      [{ reason: expect.stringContaining('will fire for the same day') }],
    ]);
  });

  test.for([
    [
      'a stop',
      (name, { id }) => cronce.post(`/v1/catch-ups/${id}/stop`),
      { succeeded: 1, dropped: 2, stoppedBy: 'admin' },
    ],
    [
      'an edit',
      async (name) =>
        cronce.put(name, { ...(await cronce.get(`/v1/schedules/${name}`)), description: 'new' }),
      { succeeded: 1, dropped: 2 },
    ],
    ['a pause', (name) => cronce.post(`/v1/schedules/${name}/pause`), { succeeded: 1, dropped: 2 }],
    [
      'a run by hand',
      (name, { runs }) => cronce.run(name, { for: runs[1].for }),
      { succeeded: 1, dropped: 2 },
    ],
    [
      'an acknowledgement',
      (name, { runs }) => cronce.post(`/v1/occurrences/${runs[1].for}/ack`),
      { succeeded: 2, needless: 1 },
    ],
  ])('gives way to %s', async ([what, interrupt, counts], { scope }) => {
    const name = what.replaceAll(' ', '-');
    const gate = `${scope.folder()}/open`;
    await office.outage(name, 3, {
      overlap: 'allow',
      action: command(`until [ -e ${gate} ]; do sleep 0.05; done`),
    });
    const started = await start({ schedule: name });
    await cronce.recorded(name, 'running');
    await interrupt(name, started);
    await cronce.perform(command(['touch', gate]));
    expect(await office.finished(started.id)).toMatchObject(counts);
  });

  test.for(['deleted', 'moved'])(
    'ends when its schedule is %s from a pool that nobody serves',
    async (name) => {
      const schedule = { every: '1s', recovery: 'manual', action: http(receiver.url) };
      await cronce.put(name, { ...schedule, pool: 'mistyped' });
      await eventually(async () => (await cronce.get(`/v1/schedules/${name}`)).unresolved > 0);
      const { id, runs } = await start({ schedule: name });
      await (name === 'deleted'
        ? cronce.call('DELETE', `/v1/schedules/${name}`)
        : cronce.put(name, schedule));
      expect(await office.finished(id)).toMatchObject({ succeeded: 0, dropped: runs.length });
      if (name === 'deleted') return;
      const again = await start({ schedule: name });
      expect(await office.finished(again.id)).toMatchObject({ succeeded: again.runs.length });
      await cronce.call('DELETE', `/v1/schedules/${name}`);
    },
  );

  test('in the CLI, shows its plan, asks, and exits by the result', async () => {
    const ids = await office.outage('scripted', 3);
    expect(await office.cli('catch-up', 'scripted', '--dry-run')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(ids[2]),
    });
    expect(await office.cli('catch-up', 'scripted')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--yes'),
    });
    expect(office.keysOf('scripted')).toEqual([]);
    refuse.set(ids[1], 401);
    expect(await office.cli('catch-up', 'scripted', '--yes')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('1 of 3 succeeded, 1 failed, 1 not run'),
    });
    refuse.delete(ids[1]);
    expect((await office.cli('catch-up', 'scripted', '--yes')).code).toBe(0);
    expect((await office.cli('catch-ups')).stdout).toContain('Finished: 2 of 2 succeeded');
  });
});

describe.concurrent('a catch-up among other work', () => {
  test('is left whole by a walk over its chains that takes several portions', async ({ scope }) => {
    const own = await startOffice(scope);
    const schedules = crowd('idle', 700, {
      every: '1s',
      endAt: soon(6000),
      recovery: 'manual',
      pool: 'unserved',
      action: command('true'),
    });
    await own.cronce.post('/v1/apply', { schedules: [...schedules, { ...schedules[0], name: 'single' }] });
    await eventually(async () =>
      (await own.cronce.all('/v1/schedules')).every(({ unresolved }) => unresolved),
    );
    await own.cronce.post('/v1/catch-up', { schedule: 'single' });
    await own.cronce.post('/v1/catch-up');
    const store = await startStore(scope, own.redis, 'office');
    for (let portion = 0; portion < 30; portion++)
      expect(await store.run(checkChainsScript, { limit: 100 })).toEqual([]);
    expect(
      (await own.cronce.all('/v1/catch-ups')).map(({ finishedAt, dropped }) => [finishedAt, dropped]),
    ).toEqual([
      [undefined, 0],
      [undefined, 0],
    ]);
  });

  test.for([
    [200, false],
    [201, true],
  ])(
    'finds what a new tag of %i schedules owes (and reads what others owe: %s)',
    async ([count, readsOthers], { scope }) => {
      const own = await startOffice(scope);
      const [ids] = await Promise.all([own.outage('owing', 2), own.outage('bystander', 2)]);
      await own.cronce.put('owing', { ...(await own.cronce.get('/v1/schedules/owing')), tags: ['new'] });
      const schedules = crowd('idle', count - 1, { ...NEVER, tags: ['new'], action: command('true') });
      await own.cronce.post('/v1/apply', { schedules });
      const store = await startStore(scope, own.redis, 'office');
      const run = vi.spyOn(store, 'run');
      const plan = await Plan.make(store, { caller: ROOT, tag: 'new', from: 0, through: Date.now() });
      expect(plan.chains.flatMap(({ runs }) => runs.map((each) => each.for))).toEqual(ids);
      expect(run.mock.calls.some(([, input]) => JSON.stringify(input).includes('bystander'))).toBe(
        readsOthers,
      );
    },
  );

  test('obeys a limit, comes last at it, and cancels what waits when it is stopped', async ({ scope }) => {
    const own = await startOffice(scope);
    await own.cronce.call('PUT', '/v1/limits/one', { concurrent: 1 });
    const names = ['a', 'b', 'c', 'd'];
    for (const name of names) own.hang.add(name);
    await Promise.all(names.map((name) => own.outage(name, 1, { limit: 'one', startWithin: '1m' })));
    const { id } = await own.cronce.post('/v1/catch-up');
    await eventually(async () => (await own.cronce.all('/v1/waiting')).length === 3);
    const scheduled = own.once('scheduled', { limit: 'one' });
    await eventually(async () => (await own.cronce.all('/v1/waiting')).length === 4);
    own.held.shift().end();
    await scheduled;
    await eventually(() => own.held.length === 1);
    expect(own.receiver.arrivals.map(({ key }) => key.startsWith('scheduled'))).toEqual([false, true, false]);
    await own.cronce.post(`/v1/catch-ups/${id}/stop`);
    own.release();
    expect(await own.finished(id)).toMatchObject({ succeeded: 2, dropped: 2 });
    expect(await own.cronce.all('/v1/waiting')).toEqual([]);
  });

  test('makes a scheduled occurrence wait for its run, and never skip', async ({ scope }) => {
    const own = await startOffice(scope);
    const first = Date.now() + 6000 - 2 * 3_600_000;
    await own.cronce.put('busy', {
      every: '1h',
      startAt: new Date(first).toISOString(),
      recovery: 'manual',
      action: http(own.receiver.url),
    });
    await moveCursor(own.redis.admin, '{office}', 'busy', first);
    await eventually(async () => (await own.unresolved('busy')) === 2);
    own.hang.add('busy');
    const { id } = await own.cronce.post('/v1/catch-up');
    await eventually(async () => (await own.cronce.get('/v1/schedules/busy')).waiting);
    // As if a slow instance had been told to claim it. The catch-up's next run must not get in first.
    const { admin } = own.redis;
    const asleep = await admin.hget('{office}:waits', 'busy');
    await admin.hset('{office}:waits', 'busy', WAIT.print({ ...WAIT.parse(asleep), wokenAt: Date.now() }));
    own.release();
    await eventually(async () => (await own.cronce.all('/v1/waiting')).length === 2);
    await admin
      .multi()
      .hset('{office}:waits', 'busy', asleep)
      .zadd('{office}:wakeups', 0, 'overlap:busy')
      .exec();
    await own.finished(id);
    expect(own.keysOf('busy').map((key) => (instantOf(key) - first) / 3_600_000)).toEqual([0, 2, 1]);
  });

  test('leaves out a schedule that is edited between the plan and the start', async ({ scope }) => {
    const own = await startOffice(scope);
    await own.outage('edited', 2);
    const store = await startStore(scope, own.redis, 'office');
    const plan = await Plan.make(store, { caller: ROOT, paused: false, from: 0, through: Date.now() });
    const { runs } = plan.chains[0];
    for (const run of runs) run.id = run.for.replace('@', '@manual-late-');
    await own.cronce.put('edited', { ...(await own.cronce.get('/v1/schedules/edited')), pool: 'other' });
    const about = { id: 'late', by: 'admin', startedAt: new Date().toISOString() };
    expect([...(await startCatchUp(store, about, plan))]).toEqual(runs);
    expect(await own.cronce.all('/v1/catch-ups')).toEqual([]);
  });

  test.for([
    ['its chain is gone', (admin) => admin.hdel('{office}:chains', 'damaged')],
    ['its chain is not lined up', (admin, id) => admin.del(`{office}:ready:${id}:unserved`)],
    ['it is not listed as under way', (admin) => admin.del('{office}:catching-up')],
  ])('ends, and frees its schedule, if %s', async ([, damage], { scope }) => {
    const own = await startOffice(scope);
    await own.cronce.put('damaged', {
      every: '1s',
      recovery: 'manual',
      pool: 'unserved',
      action: command('true'),
    });
    await eventually(() => own.unresolved('damaged'));
    const { id, runs } = await own.cronce.post('/v1/catch-up');
    await damage(own.redis.admin, id);
    expect(await own.finished(id)).toMatchObject({ total: runs.length, dropped: runs.length });
    expect((await own.cronce.post('/v1/catch-up')).runs).toEqual(
      expect.arrayContaining([expect.objectContaining({ for: runs[0].for })]),
    );
  });

  test.for([
    ['its turns are gone', (admin) => admin.del('{office}:turns:spent')],
    [
      'its next run has ended already',
      async (admin) => {
        const { id, original } = TURN.parse(await admin.lindex('{office}:turns:spent', 0));
        await admin.hset('{office}:records', id, await admin.hget('{office}:records', original));
      },
    ],
  ])('ends without a run if %s', async ([, damage], { scope }) => {
    const own = await startOffice(scope, { args: ['--pools', 'other'] });
    await own.outage('spent', 2);
    const { id } = await own.cronce.post('/v1/catch-up');
    await damage(own.redis.admin);
    await startCronce(scope, { redis: own.redis, prefix: 'office' });
    expect(await own.finished(id)).toMatchObject({ total: 2, dropped: 2 });
    expect(own.keysOf('spent')).toEqual([]);
  });

  test('goes on if the end of a run was written only in part', async ({ scope }) => {
    const own = await startOffice(scope);
    const ids = await own.outage('aborted', 2);
    own.hang.add(ids[0]);
    const { id } = await own.cronce.post('/v1/catch-up');
    await eventually(() => own.held.length === 1);
    // The script that ends the run is aborted after the record is written, and before the chain is.
    await own.redis.admin.acl('SETUSER', 'default', '-srem');
    own.release();
    await own.cronce.recorded('aborted', 'succeeded');
    await own.redis.admin.acl('SETUSER', 'default', '+srem');
    expect(await own.finished(id)).toMatchObject({ succeeded: 2 });
    expect(own.keysOf('aborted')).toEqual(ids);
  });

  test('counts a stretch that was too long to count, and survives a restart', async ({ scope }) => {
    const own = await startOffice(scope);
    const ids = await own.outage('long', 10_002);
    expect(await own.cronce.history('long')).toMatchObject([{ count: null, unresolved: null }]);
    own.hang.add(ids[3]);
    const { id } = await own.cronce.post('/v1/catch-up');
    await eventually(() => own.held.length === 1);
    const stopping = own.cronce.stop('SIGTERM');
    own.release();
    own.hang.add(ids[200]);
    await stopping;
    own.cronce = await own.start();
    await eventually(() => own.held.length === 1);
    await own.cronce.post(`/v1/catch-ups/${id}/stop`);
    own.release();
    await own.finished(id);
    expect(own.keysOf('long')).toEqual(ids.slice(0, 201));
    expect(await own.unresolved('long')).toBe(10_002 - 201);
  });

  test.for(['before', 'during'])('repeats nothing when Redis goes back to %s it', async (when, { scope }) => {
    const redis = await startRedis(scope, { args: ['--appendonly', 'no'] });
    const own = await startOffice(scope, { redis, args: ['--lease', '2s'] });
    const ids = await own.outage('forgotten', 4);
    if (when === 'before') await redis.admin.save();
    own.hang.add(ids[0]);
    const { id } = await own.cronce.post('/v1/catch-up');
    await eventually(() => own.held.length === 1);
    if (when === 'during') await redis.admin.save();
    own.release();
    await own.finished(id);
    await redis.kill();
    await redis.start();
    await eventually(async () => (await own.cronce.get('/v1/status')).store.lastResetAt);
    if (when === 'during') await own.finished(id);
    const { runs, left } = await own.cronce.post('/v1/catch-up');
    expect([runs, left.at(-1).reason]).toEqual([[], expect.stringContaining('may have forgotten a run')]);
    expect(own.keysOf('forgotten')).toEqual(ids);
  });
});
