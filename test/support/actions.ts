import { pino } from 'pino';
import { Actions } from '../../src/actions/actions.ts';
import { actionSchema } from '../../src/actions/kinds.ts';
import { check } from '../../src/model/check.ts';

export const IDENTITY = {
  id: 'billing@20270105T233000Z',
  key: 'billing@20270105T233000Z',
  schedule: 'billing',
  scheduledFor: Date.parse('2027-01-05T23:30:00Z'),
  timezone: 'Asia/Tokyo',
};

/** Runs actions as an instance would, with no scheduler around them. */
export function openActions(scope, { env = {}, ...settings } = {}) {
  const actions = new Actions({
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
    log: pino({ enabled: false }),
    ...settings,
  });
  scope.defer(() => actions.close());
  function start(given, classify, identity = IDENTITY) {
    const action = check(actionSchema, given);
    const run = actions.newRun(action, identity, { timeout: 300_000, classify, now: Date.now });
    const ending = actions.perform(action, run);
    const stop = (cause) => {
      run.stop.stop(cause);
      return ending;
    };
    return { run, ending, stop, timeOut: () => stop({ code: 'timeout', after: '5m' }) };
  }
  return { start, perform: (...args) => start(...args).ending };
}

/** A failure as the tables in the docs give it. */
export const row = ({ outcome, failure }) =>
  failure ? `${outcome} ${failure.code} ${failure.class} ${failure.effect}` : outcome;
