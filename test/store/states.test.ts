import { ROOT } from '../../src/model/access.ts';
import { randomUUID } from 'node:crypto';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { Control } from '../../src/scheduler/control/control.ts';
import { manualTicket } from '../../src/scheduler/firing/ticket.ts';
import { cancelOccurrence } from '../../src/store/firing/manual.ts';
import { sendClaim } from '../../src/store/firing/claim.ts';
import { releaseLease, renewLease } from '../../src/store/leases/lease.ts';
import { loadSchedules } from '../../src/store/schedules/load.ts';
import { reapLost } from '../../src/store/leases/reap.ts';
import { findRecord } from '../../src/store/history/records.ts';
import { settleOccurrences } from '../../src/store/firing/settle.ts';
import { command, NEVER } from '../support/cronce.ts';
import { SEEDED } from '../support/property.ts';
import { startStore } from '../support/store.ts';
import { test } from '../support/test.ts';

/** The states as docs/guarantees.md draws them. */
const NEXT = {
  pending: ['running', 'cancelled'],
  running: ['succeeded', 'failed', 'lost'],
  lost: ['succeeded', 'failed'],
};
const ENDINGS = {
  succeed: { outcome: 'succeeded' },
  fail: {
    outcome: 'failed',
    failure: { class: 'unknown', code: 'exception', effect: 'possible', reason: 'no' },
  },
};

test('whatever the order of claims, repeats, settlements, deaths and cancels, an occurrence keeps to its states', async ({
  scope,
}) => {
  const store = await startStore(scope);
  const control = new Control(store, undefined, undefined);
  const moves = fc.array(
    fc.tuple(fc.constantFrom('claim', 'claim', 'ask again', 'succeed', 'fail', 'die', 'cancel'), fc.nat(1)),
    { maxLength: 12, size: 'max' },
  );

  await fc.assert(
    fc.property(moves, async (sequence) => {
      const name = randomUUID();
      await control.schedules.put({ name, ...NEVER, action: command('true') }, ROOT);
      const { id } = await control.occurrences.run(name, {}, ROOT);
      const { now, entries } = await loadSchedules(store, [name]);
      const { request } = manualTicket(entries[0], await findRecord(store, id), 'default', { now });
      const claims = [0, 1].map(() => ({
        instance: randomUUID(),
        sequence: 0,
        groups: [{ request, names: [name] }],
      }));
      const grants = new Set();
      let outcome = 'pending';

      for (const [move, who] of sequence) {
        const claim = claims[who];
        // Each has to be seen by the other before it may claim.
        for (const { instance } of [...claims, ...claims]) await renewLease(store, { id: instance }, 60_000);
        if (move === 'claim') claim.sequence++;
        if (move === 'claim' || (move === 'ask again' && claim.sequence > 0)) {
          if ((await sendClaim(store, claim, 0)).answers === 'g') grants.add(`${who}:${claim.sequence}`);
        }
        if (ENDINGS[move] && claim.sequence > 0) {
          const granted = [...grants].find((token) => token.startsWith(`${who}:`));
          const settlement = {
            id,
            sequence: Number(granted?.slice(2) ?? claim.sequence),
            startedAt: now,
            finishedAt: now,
            ending: ENDINGS[move],
          };
          await settleOccurrences(store, claim.instance, [settlement]);
        }
        if (move === 'die') await releaseLease(store, claim.instance).then(() => reapLost(store, 60_000));
        if (move === 'cancel') await cancelOccurrence(store, id, 'test');

        const records = (await control.occurrences.list({ schedule: name })).items;
        expect(records).toHaveLength(1);
        expect([outcome, ...(NEXT[outcome] ?? [])]).toContain(records[0].outcome);
        outcome = records[0].outcome;
        expect(grants.size).toBe(['pending', 'cancelled'].includes(outcome) ? 0 : 1);
        expect((await loadSchedules(store, [name])).entries[0].state.open).toBe(
          ['pending', 'running'].includes(outcome) ? 1 : 0,
        );
      }
      for (const { instance } of claims) await releaseLease(store, instance);
    }),
    { ...SEEDED, numRuns: 150 },
  );
});
