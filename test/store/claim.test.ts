import { ROOT } from '../../src/model/access.ts';
import { describe, expect, vi } from 'vitest';
import { Control } from '../../src/scheduler/control/control.ts';
import { manualTicket, scheduledTicket } from '../../src/scheduler/firing/ticket.ts';
import { claimScript, sendClaim } from '../../src/store/firing/claim.ts';
import { requestRunScript } from '../../src/store/firing/manual.ts';
import { settleOccurrences } from '../../src/store/firing/settle.ts';
import { findRecord } from '../../src/store/history/records.ts';
import { renewLease } from '../../src/store/leases/lease.ts';
import { loadSchedules } from '../../src/store/schedules/load.ts';
import { command } from '../support/cronce.ts';
import { startRedis } from '../support/redis.ts';
import { startStore } from '../support/store.ts';
import { test } from '../support/test.ts';

const HOUR = 3_600_000;

/** Hourly schedules, and claims for them. A request is made due at once, so that no test waits for its hour. */
async function open(scope, names = ['a'], fields = {}, redis) {
  const store = await startStore(scope, redis);
  const control = new Control(store, undefined, undefined);
  const define = (name, more) =>
    control.schedules.put({ name, every: '1h', action: command('true'), ...fields, ...more }, ROOT);
  for (const name of names) await define(name);
  await renewLease(store, { id: 'one' }, 60_000);
  const load = async (name) => (await loadSchedules(store, [name])).entries[0];
  const moment = () => ({ now: store.clock.now(), resetThrough: 0 });
  let sequence = 0;
  return {
    store,
    control,
    define,
    state: async (name = 'a') => (await load(name)).state,
    records: async (name = 'a') => (await control.occurrences.list({ schedule: name })).items.toReversed(),
    scheduled: async (changes = {}) => ({
      ...scheduledTicket(await load(names[0]), moment()).request,
      dueAt: 1,
      claimAt: 1,
      ...changes,
    }),
    async manual() {
      const { id } = await control.occurrences.run('a', {}, ROOT);
      return manualTicket(await load('a'), await findRecord(store, id), 'default', moment()).request;
    },
    async claim(...requests) {
      const groups = requests.map((request) => ({ request, names }));
      return (await sendClaim(store, { instance: 'one', sequence: ++sequence, groups }, 0)).answers;
    },
    /** As when Redis has forgotten a claim that this process was granted. */
    async reset() {
      const { seen } = store.witness;
      store.witness.seen = { ...seen, serial: seen.serial + 1, writtenAt: store.clock.now() + 2 * HOUR };
      await renewLease(store, { id: 'one' }, 60_000);
    },
  };
}

describe.concurrent("a claim's rules", () => {
  test('an occurrence that passes them all is recorded as running, is held, and moves the cursor', async ({
    scope,
  }) => {
    const { scheduled, claim, state, records } = await open(scope);
    const request = await scheduled();
    expect(await claim(request)).toBe('g');
    expect(await records()).toMatchObject([
      { id: `a${request.suffix}`, outcome: 'running', instance: 'one' },
    ]);
    expect(await state()).toMatchObject({
      open: 1,
      highest: request.move.from,
      cursor: { at: request.move.from + HOUR },
    });
  });

  test.for(['scheduled', 'manual'])(
    'unclaimed: a %s occurrence is granted once',
    async (trigger, { scope }) => {
      const world = await open(scope, ['a'], { overlap: 'allow' });
      const request = await world[trigger]();
      expect([await world.claim(request, request), await world.claim(request)]).toEqual(['g-', '-']);
      expect(await world.state()).toMatchObject({ open: 1 });
    },
  );

  test.for([
    ['scheduled', '-'],
    ['manual', 'a'],
  ])('unchanged: a %s request from before an edit is not granted', async ([trigger, answer], { scope }) => {
    const world = await open(scope);
    const request = await world[trigger]();
    await world.define('a', { description: 'edited' });
    expect(await world.claim(request)).toBe(answer);
  });

  test.for([
    ['due', { claimAt: Date.now() + 10 * HOUR }],
    ['inWindow', { closesAt: 1 }],
  ])('%s: outside its window it is decided again, and nothing is written', async ([, changes], { scope }) => {
    const { scheduled, claim, state, records } = await open(scope);
    const before = await state();
    expect(await claim(await scheduled(changes))).toBe('a');
    expect([await state(), await records()]).toEqual([before, []]);
  });

  test('notReset: what a reset covers can be recorded as lost, and as nothing else', async ({ scope }) => {
    const { scheduled, manual, claim, reset, records } = await open(scope);
    const pending = await manual();
    await reset();
    const ending = (outcome, failure) => ({ ending: { outcome, failure, severity: 'bad' } });
    expect(await claim(await scheduled(), await scheduled(ending('missed', 'transient/none')))).toBe('aa');
    expect(await claim(pending, await scheduled(ending('lost', 'transient/possible')))).toBe('lr');
    expect((await records()).map(({ outcome }) => outcome)).toEqual(['lost', 'lost']);
  });

  test('notReset: a run is not written by the script that begins an epoch', async ({ scope }) => {
    const { store, manual } = await open(scope);
    const run = vi.spyOn(store, 'run');
    store.witness.seen = { ...store.witness.seen, serial: store.witness.seen.serial + 1 };
    await manual();
    const answers = run.mock.settledResults.filter(
      (_, index) => run.mock.calls[index][0] === requestRunScript,
    );
    expect(answers.map(({ value }) => value)).toEqual(['later', 'created']);
  });

  test('noVerdict: a pause is recorded, and holds nothing', async ({ scope }) => {
    const { control, scheduled, claim, state, records } = await open(scope);
    await control.schedules.pause('a', {}, ROOT);
    expect([await claim(await scheduled()), await claim(await scheduled())]).toEqual(['r', 'r']);
    expect(await records()).toMatchObject([{ outcome: 'skipped', count: 2 }]);
    expect(await state()).toMatchObject({ open: 0 });
  });

  test('replicated: nothing is granted without a quorum', async ({ scope }) => {
    const { store, scheduled, claim } = await open(scope);
    store.replicas = 1;
    expect(await claim(await scheduled())).toBe('-');
  });

  test.for([
    ['skip', 'gog'],
    ['allow', 'ggg'],
  ])('noOverlap: with "%s", from the claim to the settlement', async ([overlap, answers], { scope }) => {
    const { store, scheduled, claim } = await open(scope, ['a'], { overlap });
    const first = await scheduled();
    const given = [await claim(first), await claim(await scheduled())];
    const settlement = {
      id: `a${first.suffix}`,
      sequence: 1,
      finishedAt: 1,
      ending: { outcome: 'succeeded' },
    };
    await settleOccurrences(store, 'one', [settlement]);
    expect([...given, await claim(await scheduled())].join('')).toBe(answers);
  });

  test('noOverlap: a manual run that no instance has yet counts too', async ({ scope }) => {
    const { manual, scheduled, claim } = await open(scope);
    await manual();
    expect(await claim(await scheduled())).toBe('o');
  });
});

test('a stretch is listed once, although Redis aborted a script that was to lengthen it', async ({
  scope,
}) => {
  const redis = await startRedis(scope);
  const { control, scheduled, claim, state, records } = await open(scope, ['a'], {}, redis);
  await control.schedules.pause('a', {}, ROOT);
  const start = await scheduled();
  const over = (from, through) => ({
    ...start,
    move: { ...start.move, from, through, count: 1, next: through + 1 },
  });
  await claim(start);
  const { cursor } = await state();
  await redis.admin.acl('SETUSER', 'default', '-zrem');
  await expect(claim(over(cursor.at, cursor.at))).rejects.toThrow();
  await redis.admin.acl('SETUSER', 'default', '+@all');
  expect(await claim(over(cursor.at, cursor.at + HOUR))).toBe('r');
  expect([await redis.admin.zcard('{cronce}:history:a'), (await records()).length]).toEqual([2, 1]);
  expect((await control.occurrences.list({})).items).toHaveLength(1);
});

test('a new rule is one entry, and judges each of a crowd of equal occurrences', async ({ scope }) => {
  const names = [...'abcdefgh'];
  const lua = claimScript.lua();
  const onlyOne = `function() local taken = redis.call('INCR', db.PREFIX .. 'taken') return taken > 1 and ANSWERS.refused end`;
  claimScript.lua = () => lua.replace('  withinLimits,\n}', `withinLimits, ${onlyOne} }`);
  scope.defer(() => delete claimScript.lua);
  const { scheduled, claim, state } = await open(scope, names);
  expect(await claim(await scheduled())).toBe('g-------');
  expect(await Promise.all(names.map(async (name) => (await state(name)).open))).toEqual([
    1, 0, 0, 0, 0, 0, 0, 0,
  ]);
});
