import { describe, expect } from 'vitest';
import { row } from '../support/actions.ts';
import { command, http, NEVER, startCronce } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { fileScope, test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';

const shared = fileScope();
const receiver = await startReceiver(shared);
const cronce = await startCronce(shared, { env: { CRONCE_SECRET_KEY: 'hunter2' } });
const steps = (actions, fields = {}) => ({
  type: 'steps',
  steps: Object.entries(actions).map(([name, action]) => ({ name, action, ...fields[name] })),
});
const at = (path) => http(receiver.url + path);

describe.concurrent('steps', () => {
  test('run in order, each with its own outcome, output and identity', async () => {
    const done = await cronce.perform(
      steps({
        dump: command('echo $CRONCE_OCCURRENCE_ID $KEY', { env: { KEY: '{{secret.KEY}}' } }),
        tell: at('/ok'),
        leak: command('echo hunter2'),
      }),
    );
    expect(done.steps).toMatchObject([
      { name: 'dump', outcome: 'succeeded', output: `${done.id}/dump ***\n` },
      { name: 'tell', outcome: 'succeeded', output: 'answered', result: { status: 200 } },
      { name: 'leak', output: '***\n' },
    ]);
    expect(done.output).toContain('==> tell\nanswered');
    expect(receiver.of(done.schedule).map(({ key }) => key)).toEqual([`${done.id}/tell`]);
  });

  test('stop at the first failure, and a completed step makes the effect possible', async () => {
    const first = await cronce.perform(steps({ one: at('/status/429'), two: at('/ok') }));
    const second = await cronce.perform(steps({ one: at('/ok'), two: at('/status/429'), three: at('/ok') }));
    expect([row(first), row(second)]).toEqual([
      'failed throttled transient none',
      'failed throttled transient possible',
    ]);
    expect(second.steps.map(row)).toEqual([
      'succeeded',
      'failed throttled transient none',
      'skipped earlier_step transient none',
    ]);
    expect(receiver.of(second.schedule)).toHaveLength(2);
  });

  test("a step has its own timeout, inside the whole action's", async () => {
    const own = await cronce.perform(steps({ slow: at('/hang') }, { slow: { timeout: '300ms' } }));
    const whole = await cronce.perform(steps({ slow: at('/hang') }, { slow: { timeout: '1h' } }), {
      timeout: '400ms',
    });
    expect([own.failure.reason, whole.failure.reason]).toEqual([
      expect.stringMatching(/^step "slow": .* in 300ms$/),
      expect.stringMatching(/in 400ms$/),
    ]);
  });

  test('can be followed while they run', async () => {
    await cronce.put('followed', {
      ...NEVER,
      action: steps({ one: at('/ok'), two: command('echo working; sleep 600') }),
    });
    const { id } = await cronce.run('followed');
    await eventually(async () => (await cronce.get(`/v1/occurrences/${id}`)).steps[1].output === 'working\n');
    await cronce.post(`/v1/occurrences/${id}/cancel`);
    expect((await cronce.finished(id)).steps.map(({ outcome }) => outcome)).toEqual([
      'succeeded',
      'cancelled',
    ]);
  });

  test('a run from the failed step keeps its identity, and repeats no completed one', async () => {
    const timing = { at: new Date(Date.now() + 500).toISOString() };
    await cronce.put('month-end', {
      ...timing,
      action: steps({ close: at('/ok'), bill: at('/status/429'), mail: at('/ok') }),
    });
    const [{ id }] = await cronce.recorded('month-end', 'failed');
    await cronce.put('month-end', {
      ...timing,
      action: steps({ close: at('/ok'), bill: at('/ok'), mail: at('/ok') }),
    });
    const statusOf = async (body) =>
      (await cronce.request('POST', '/v1/schedules/month-end/run', body)).status;
    expect([await statusOf({ for: id }), await statusOf({ for: id, fromStep: 'close' })]).toEqual([409, 409]);
    expect([await statusOf({ fromStep: 'bill' }), await statusOf({ for: id, fromStep: 'bil' })]).toEqual([
      400, 400,
    ]);

    const resumed = await cronce.finished((await cronce.run('month-end', { for: id, fromStep: 'bill' })).id);
    expect(resumed).toMatchObject({
      outcome: 'succeeded',
      fromStep: 'bill',
      steps: [{ name: 'bill' }, { name: 'mail' }],
    });
    expect(receiver.of('month-end').map(({ key }) => key)).toEqual(
      ['close', 'bill', 'bill', 'mail'].map((name) => `${id}/${name}`),
    );
    expect(await statusOf({ for: id, fromStep: 'mail' })).toBe(409);
  });
});
