import pLimit from 'p-limit';
import { parseDuration } from '../../../src/model/duration.ts';
import { instantOf, scheduledId } from '../../../src/model/occurrence-id.ts';
import { eventually } from '../../support/wait.ts';

const BUG = /"stack"|user_script|^\S*Error/;
const EXPECTED = /no lease|delayed copy|OOM|READONLY|can't run this command|has no permissions to run/;

/** Judges a world after its faults, by the API and the receiver alone. */
export async function verify(world) {
  const violations = [];
  const report = (rule, detail) => violations.push(`${rule}: ${detail}`);
  const { api, receiver } = world;

  const through = await world
    .firing()
    .catch(() => (report('firing did not resume', 'after 90 s'), world.now()));
  const unfinished = () =>
    api.all('/v1/occurrences', { outcome: 'running,pending', until: new Date(through).toISOString() });
  await eventually(async () => (await unfinished()).length === 0, 45_000).catch(async () => {
    for (const { id, outcome } of await unfinished()) report(`stays ${outcome}`, id);
  });

  const byId = new Map();
  const outcomes = {};
  // Many at a time, because the store is still under load and each request waits its turn.
  await pLimit(20).map(world.schedules, async ({ name, every }) => {
    const period = parseDuration(every);
    const instants = new Set();
    for (const record of await api.history(name)) {
      if (record.trigger === 'manual') byId.set(record.id, record);
      const [first, last] = [record.scheduledFor, record.through ?? record.scheduledFor].map((time) =>
        Date.parse(time),
      );
      if (record.count !== (last - first) / period + 1) report('wrong count', record.id);
      for (let at = first; record.trigger === 'schedule' && at <= Math.min(last, through); at += period) {
        if (instants.has(at)) report('two records', `${byId.get(scheduledId(name, at)).id} and ${record.id}`);
        instants.add(at);
        byId.set(scheduledId(name, at), record);
        outcomes[record.outcome] = (outcomes[record.outcome] ?? 0) + 1;
      }
    }
    for (const [from, to] of lifetimes(await api.all(`/v1/schedules/${name}/changes`), through)) {
      for (let at = (Math.floor(from / period) + 1) * period; at <= to; at += period)
        if (!instants.has(at)) report('no record', scheduledId(name, at));
    }
  });

  for (const [id, { count, refused }] of receiver.arrivals) {
    const record = byId.get(id);
    if (count > 1) report('arrived twice', id);
    if (!refused && record?.failure?.effect === 'none')
      report('arrived, but says effect none', `${id} ${record.failure.reason}`);
    if (!record && instantOf(id) <= through && !world.forgetful) report('arrived with no record', id);
  }
  for (const [id, { outcome }] of byId)
    if (outcome === 'succeeded' && !receiver.arrivals.has(id)) report('succeeded, but never arrived', id);
  for (const id of world.forgetful ? [] : world.manualRuns)
    if (!byId.has(id)) report('accepted, but has no record', id);
  await world.waiters?.verify(report);
  const caughtUp = await world.catchUps?.verify(report);
  for (const { cronce } of world.members) {
    for (const line of cronce.lines.filter((text) => BUG.test(text) && !EXPECTED.test(text)))
      report('logged a bug', line);
  }
  return { violations, occurrences: byId.size, arrivals: receiver.arrivals.size, outcomes, caughtUp };
}

/** The stretches of time in which a schedule existed, by its own list of changes. */
function lifetimes(changes, through) {
  const found = [];
  for (const { type, at } of changes.toReversed()) {
    if (type === 'created') found.push([Date.parse(at), through]);
    if (type === 'deleted') found.at(-1)[1] = Math.min(Date.parse(at), through);
  }
  return found;
}
