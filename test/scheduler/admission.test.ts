import { expect, test } from 'vitest';
import {
  beatAt,
  defers,
  inBurst,
  mayLoad,
  nextClaim,
  roomFor,
} from '../../src/scheduler/firing/admission.ts';

const NOW = 100_000;
const lane = (due, { occupied = 0, ended = 0, beganAt, ...target } = {}) => ({
  due,
  occupied,
  ended,
  beganAt,
  target: { most: Infinity, ...target },
});
const slow = (due) => lane(due, { slowToStart: true });
const onTrial = (given) => lane(500, { mayThrottle: true, beganAt: NOW - 249, ...given });
const verdicts = (due) => ({ due, occupied: 0, target: undefined });

/** An idle instance, but for what is given. */
const load = ({ lanes = [], ...given }) => ({
  free: 10_000,
  early: 0,
  claiming: false,
  lastClaim: { at: -Infinity, slowStarts: 0 },
  unstarted: { count: 0, since: Infinity },
  lanes: new Set(lanes),
  ...given,
});

test.each([
  ['a target leaves a tenth to the others', lane(1), 1000, 900],
  ['and no more once it has that', lane(1, { occupied: 900 }), 100, 0],
  ['the last place can be taken', lane(1), 1, 1],
  ['a full instance has none', lane(1), 0, 0],
  ["a kind's own limit holds", lane(1, { most: 20, occupied: 15 }), 1000, 5],
  ['verdicts need none', verdicts(1), 0, Infinity],
])('room: %s', (_, given, free, room) => {
  expect(roomFor(given, free)).toBe(room);
});

test.each([
  ['takes what is due', { lanes: [lane(3)] }, [3]],
  ['has a size', { lanes: [lane(9000)] }, [500]],
  ['is shared between lanes', { lanes: [lane(9000), lane(1), lane(9000)] }, [167, 1, 167]],
  ['shares the room too', { lanes: [lane(50), lane(50), verdicts(50)], free: 20 }, [18, 2, 50]],
  ['takes few verdicts while a crowd can start', { lanes: [verdicts(9000), lane(51)] }, [25, 51]],
  ['and their share once it has started', { lanes: [verdicts(9000), lane(50)] }, [250, 50]],
  ['or while it has no room', { lanes: [verdicts(9000), lane(9000)], free: 0 }, [250, 0]],
  ['takes a few slow starts', { lanes: [slow(100), slow(100), lane(5)] }, [8, undefined, 5]],
  [
    'doubles them while they keep up',
    { lanes: [slow(100)], lastClaim: { at: NOW - 39, slowStarts: 16 } },
    [32],
  ],
  ['and not when they lag', { lanes: [slow(100)], lastClaim: { at: NOW - 40, slowStarts: 16 } }, [8]],
  [
    'follows grants that are starting',
    { lanes: [lane(3)], unstarted: { count: 499, since: NOW - 199 } },
    [3],
  ],
  ['tries a few on a target that may refuse a crowd', { lanes: [onTrial({ occupied: 4 })] }, [20]],
  ['takes the rest once those have ended', { lanes: [onTrial({ ended: 24 })] }, [500]],
  ['or once they have proved slow', { lanes: [onTrial({ occupied: 24, beganAt: NOW - 250 })] }, [500]],
  ['waits behind many grants', { lanes: [lane(3)], unstarted: { count: 500, since: NOW } }, [undefined]],
  ['waits behind an old grant', { lanes: [lane(3)], unstarted: { count: 1, since: NOW - 200 } }, [undefined]],
])('a claim %s', (_, given, counts) => {
  const turns = nextClaim(load(given), NOW);
  expect(given.lanes.map((each) => turns.get(each))).toEqual(counts);
});

const TLS = { slowToConnect: true };

test.each([
  ['joins a few at a time', { waiting: 1000 }, [64, 1, 0]],
  ['joins fewer behind grants', { waiting: 1000, unstarted: { count: 60, since: NOW } }, [4, 1, 0]],
  ['lets a long queue of grants drain first', { waiting: 1000, unstarted: { count: 64, since: NOW } }, [0]],
  ['opens second connections while there is time to spare', { joined: 98 }, [0, 5, 5]],
  ['and not while there is none', { joined: 98, idle: 0 }, [0, 1, 0]],
  ['unless spares are open', { joined: 98, idle: 0, spares: 200 }, [0, 5, 5]],
])('a burst to many origins %s', (_, { waiting = 0, joined = 0, ...given }, [joining, ofIdle, ofBusy]) => {
  const some = (length, more) => Array.from({ length }, () => lane(10, { ...TLS, ...more }));
  const [fresh, idle, busy] = [
    some(waiting),
    ...some(1, { beganAt: 0 }),
    ...some(1, { beganAt: 0, occupied: 1 }),
  ];
  const lanes = [...fresh, idle, busy, ...some(joined, { beganAt: 0 })];
  const lastClaim = { at: NOW, idle: 0, slowStarts: 0 };
  const turns = nextClaim(load({ lanes, lastClaim, idle: 10, running: 0, spares: 0, ...given }), NOW);
  expect([fresh.filter((each) => turns.get(each)).length, turns.get(idle), turns.get(busy)]).toEqual([
    joining,
    ofIdle,
    ofBusy,
  ]);
});

test.each([
  ['stays within a beat', { length: 19, idle: 19 }, 100],
  ['stays while the instance is busy and keeps up', {}, 100],
  ['grows when it had time to spare', { idle: 5 }, 164],
  ['grows when it falls behind', { started: 63 }, 164],
  ['but not while an earlier lead lasts', { started: 0, ahead: 65 }, 100],
  ['does not grow by handshakes while it keeps up', { idle: 20, target: TLS }, 100],
  ['grows by a few when it falls behind', { idle: 20, started: 0, target: TLS }, 132],
  ['and by fewer when it is busy', { started: 0, target: TLS }, 108],
  ['grows quickly into spares', { length: 2, idle: 2, spares: 1000, target: TLS }, 164],
  ['and not past them', { length: 2, idle: 2, spares: 110, target: TLS }, 110],
  ['starts anew after a rest, beside what still runs', { length: 501, running: 7 }, 71],
])('the width of a burst %s', (_, { length = 20, started = 300, ahead = 0, target, ...given }, width) => {
  const beat = { at: NOW - length, idle: 0, started, ahead, width: 100 };
  expect(beatAt(load({ running: 100, spares: 0, idle: 0, beat, ...given }), NOW, target).width).toBe(width);
});

test.each([
  ['nothing is due', { early: 149_999 }, { burst: false, loads: true }],
  ['too much is loaded', { early: 100_000, lanes: [lane(50_000)] }, { burst: true, loads: false }],
  ['what is due has no room', { lanes: [lane(200_000)], free: 0 }, { burst: false, loads: true }],
  ['a claim is under way', { claiming: true }, { burst: true, loads: true }],
  ['a grant has yet to start', { unstarted: { count: 1, since: NOW } }, { burst: true, loads: true }],
])('when %s', (_, given, expected) => {
  expect({ burst: inBurst(load(given)), loads: mayLoad(load(given)) }).toEqual(expected);
});

test.each([
  ['settling', 2500],
  ['sweeping', 5000],
  ['trimming', 10_000],
])('%s waits for a burst for at most %i ms, and not if it will soon be needed', (chore, most) => {
  const burst = load({ claiming: true });
  expect([
    defers(burst, NOW, chore, NOW - most + 1),
    defers(burst, NOW, chore, NOW - most),
    defers(burst, NOW, chore, NOW, NOW + most - 1),
    defers(load({}), NOW, chore, NOW),
  ]).toEqual([true, false, false, false]);
});
