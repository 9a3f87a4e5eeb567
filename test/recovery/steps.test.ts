import { expect } from 'vitest';
import { adviceOn } from '../../src/scheduler/control/advice.ts';
import { http, NEVER } from '../support/cronce.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { startOffice } from './support.ts';

const ENDINGS = {
  '+': { outcome: 'succeeded' },
  '-': { outcome: 'failed', failure: { effect: 'none' } },
  '?': { outcome: 'failed', failure: { effect: 'possible' } },
};

/** `a+ b-` is an attempt whose step a succeeded, and whose step b failed with no effect. */
function attemptFrom(text, index) {
  const steps = text.split(' ').map((step) => ({ name: step.slice(0, -1), ...ENDINGS[step.at(-1)] }));
  const effect = steps.every(({ failure }) => failure?.effect === 'none') ? 'none' : 'possible';
  const rerun = index > 0 && { for: 'x', fromStep: steps[0].name };
  return { id: `attempt ${index}`, outcome: 'failed', failure: { effect }, steps, ...rerun };
}

test.for([
  ['a b c', ['a- b- c-'], undefined, 'safe'],
  ['a b c', ['a+ b- c-'], 'b', 'safe'],
  ['a b c', ['a+ b? c-'], 'b', 'risky'],
  ['a b c', ['a+ b- c-', 'b+ c-'], 'c', 'safe'],
  ['a b c', ['a+ b? c-', 'c-'], 'c', 'safe'],
  ['a b c', ['a+ b+ c-', 'a+ b- c-'], 'c', 'safe'],
  ['a renamed c', ['a+ b- c-'], 'renamed', 'safe'],
  ['a renamed c', ['a+ b? c-'], 'renamed', 'risky'],
  ['renamed b c', ['a+ b- c-'], 'b', 'safe'],
  ['renamed other', ['a+ b-'], undefined, 'risky'],
  ['a new b', ['a+ b-'], 'new', 'safe'],
  ['b a c', ['a+ b- c-'], undefined, 'risky'],
  ['b a', ['a+ b-'], undefined, 'risky'],
])('the steps %s, after %j, go on from %s: %s', ([names, attempts, fromStep, verdict]) => {
  const action = { type: 'steps', steps: names.split(' ').map((name) => ({ name })) };
  const [record, ...later] = attempts.map(attemptFrom);
  const reruns = later.map((each) => ({ id: each.id, record: each }));
  const advice = adviceOn(
    { row: { definition: { action } }, resetThrough: 0 },
    { id: 'x', scheduledFor: 1, record, reruns, others: [] },
  );
  expect([advice.fromStep, advice.risk ? 'risky' : 'safe']).toEqual([fromStep, verdict]);
});

test('a run that is lost remembers every step that it finished', async ({ scope }) => {
  const office = await startOffice(scope, { args: ['--lease', '2s'] });
  const { cronce, receiver } = office;
  const steps = ['', '', 'hang', ''].map((path, index) => ({
    name: `s${index}`,
    action: http(`${receiver.url}/${path}`),
  }));
  await cronce.put('lost', { ...NEVER, action: { type: 'steps', steps } });
  const { id } = await cronce.run('lost');
  await eventually(() => receiver.arrivals.length === 3);
  await cronce.stop('SIGKILL');
  const successor = await office.start();
  const record = await successor.finished(id);
  expect(record.steps.map(({ outcome }) => outcome)).toEqual(['succeeded', 'succeeded', 'lost']);
  expect((await successor.get(`/v1/occurrences/${id}/reruns`)).advice).toMatchObject({
    fromStep: 's2',
    risk: expect.stringContaining('may have taken effect'),
  });
});

test('the next step waits until Redis has the last one', async ({ scope }) => {
  const office = await startOffice(scope);
  const { cronce, receiver, redis } = office;
  const steps = ['hang', ''].map((path, index) => ({
    name: `s${index}`,
    action: http(`${receiver.url}/${path}`),
  }));
  await cronce.put('careful', { ...NEVER, action: { type: 'steps', steps } });
  const { id } = await cronce.run('careful');
  await eventually(() => receiver.arrivals.length === 1);
  await redis.admin.acl('SETUSER', 'default', '-hset');
  const before = cronce.lines.length;
  receiver.release();
  await eventually(() =>
    cronce.lines
      .slice(before)
      .some((line) => line.includes('"level":"error"') || line.includes('"level":50')),
  );
  expect(receiver.arrivals).toHaveLength(1);
  await redis.admin.acl('SETUSER', 'default', '+@all');
  expect((await cronce.finished(id)).outcome).toBe('succeeded');
});
