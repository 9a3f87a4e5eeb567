import { Cron } from 'croner';
import * as fc from 'fast-check';
import moment from 'moment-timezone';
import { expect, test } from 'vitest';
import { describeTiming } from '../../src/timing/describe.ts';
import { stretchOf } from '../../src/timing/stretch.ts';
import { instantsAfter, nextInstants, timingOf } from '../../src/timing/timing.ts';
import { CRONS, INSTANTS, SEEDED, ZONES } from '../support/property.ts';

const timing = (cron, timezone) => timingOf({ cron, timezone, enabled: true });

test('instants strictly increase, and do not depend on where the search begins', async () => {
  await fc.assert(
    fc.property(CRONS, ZONES, INSTANTS, (cron, zone, after) => {
      const instants = [after, ...nextInstants(timing(cron, zone), after, 30)];
      for (const [index, instant] of instants.slice(1).entries()) {
        expect(instant).toBeGreaterThan(instants[index]);
        expect(timing(cron, zone)({ at: instant - 1 }).at).toBe(instant);
      }
      expect(describeTiming({ cron })).not.toMatch(/undefined|NaN/);
    }),
    SEEDED,
  );
});

test('a fixed time fires once a day for a year, across every clock change', async () => {
  await fc.assert(
    fc.property(
      fc.nat(59),
      fc.constantFrom(0, 1, 2, 3, 23),
      ZONES,
      INSTANTS,
      (minute, hour, timeZone, after) => {
        const wallAt = (instant) => instant + moment(instant).tz(timeZone).utcOffset() * 60_000;
        let expected;
        let days = 0;
        for (const { at, wall } of instantsAfter(timing(`${minute} ${hour} * * *`, timeZone), {
          at: after,
        })) {
          expected = expected === undefined ? wall : expected + 86_400_000;
          // It is the first moment at which the clocks show that day's time, or a later one.
          if (wallAt(at) < expected || wallAt(at - 60_000) >= expected) return false;
          if (++days === 366) return expected % 86_400_000 === (hour * 60 + minute) * 60_000;
        }
        return false;
      },
    ),
    { ...SEEDED, numRuns: 60 },
  );
});

test('in UTC, plain expressions agree with croner alone', async () => {
  const wraps = (cron) =>
    [...cron.matchAll(/(\d+)-(\d+)/g)].some(([, from, to]) => Number(from) > Number(to));
  await fc.assert(
    fc.property(
      CRONS.filter((cron) => !wraps(cron)),
      INSTANTS,
      (cron, after) => {
        const [, , day, , weekday] = cron.split(' ');
        const reference = new Cron(cron, {
          utcOffset: 0,
          domAndDow: day.startsWith('*') || weekday.startsWith('*'),
        });
        expect(nextInstants(timing(cron, 'UTC'), after, 5)).toEqual(
          reference.nextRuns(5, new Date(after)).map(Number),
        );
      },
    ),
    SEEDED,
  );
});

test('a stretch counts exactly the instants up to its bound', async () => {
  await fc.assert(
    fc.property(CRONS, ZONES, INSTANTS, fc.nat(40), (cron, zone, after, index) => {
      const instants = nextInstants(timing(cron, zone), after, index + 2);
      const stretch = stretchOf(timing(cron, zone), { at: instants[0] }, instants.at(-1) - 1);
      expect([stretch.count, stretch.through, stretch.next.at]).toEqual([index + 1, ...instants.slice(-2)]);
    }),
    SEEDED,
  );
});
