import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { eventually, untilPast } from '../../support/wait.ts';
import { FAULTS } from './faults.ts';

/**
 * Inflicts faults, several at a time, until `count` of them have found their mark. The seed fixes each fault and
 * its details; where they fall among the instants is up to the machine. Returns how many there were of each.
 */
export async function storm(world, { seed, count, pace = 600 }) {
  const random = xoroshiro128plus(seed);
  const chooser = (generator) => (choices) => choices[uniformInt(generator, 0, choices.length - 1)];
  const possible = Object.entries(FAULTS).filter(([, { needs }]) => !needs || world.store[needs]);
  const weighted = possible.flatMap((entry) => Array.from({ length: entry[1].weight * 10 }, () => entry));
  const underWay = new Map();
  const inflicted = {};
  const total = () => Object.values(inflicted).reduce((sum, each) => sum + each, 0);

  while (total() < count) {
    const [name, { on, inflict }] = chooser(random)(weighted);
    const member = chooser(random)(world.members);
    const pick = chooser(xoroshiro128plus(uniformInt(random, 0, 2 ** 31)));
    const place = on === 'member' ? member : on;
    // A restored snapshot may bring back a deletion that has since been undone, and that schedule would not fire.
    const clashes = { store: 'changes', changes: 'store' }[on];
    await Promise.all([underWay.get(place), underWay.get(clashes)]);
    const ending = Promise.resolve(inflict({ world, member, pick })).then((hit) => {
      if (hit !== false) inflicted[name] = (inflicted[name] ?? 0) + 1;
    });
    // A failure is thrown where this is awaited, so that the scope still ends what it started.
    ending.catch(() => {});
    underWay.set(place, ending);
    await untilPast(Date.now() + pace);
  }
  await Promise.all(underWay.values());
  // A deletion that was held up in the network may have landed after its schedule was put back.
  await eventually(() => world.api.post('/v1/apply', { schedules: world.schedules }));
  return inflicted;
}
