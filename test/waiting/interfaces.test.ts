import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect } from 'vitest';
import { createScheduler } from '../../src/index.ts';
import { NEVER, runCli, startCronce, TOKEN } from '../support/cronce.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { eventually } from '../support/wait.ts';
import { signIn } from '../support/watch.ts';
import { soon, waiting } from './support.ts';

test.concurrent('a file defines limits, and the CLI and the pages show what waits', async ({ scope }) => {
  const [receiver, file] = [await startReceiver(scope), join(scope.folder(), 'team.yaml')];
  // The store must be older than the one-offs, or they are lost.
  const store = { redis: await startRedis(scope), prefix: 'team' };
  await (await startCronce(scope, store)).stop('SIGTERM');
  writeFileSync(
    file,
    `limits:
  ledger: { concurrent: 1 }
schedules:
  - &close { name: close, at: '${soon(5000)}', limit: ledger, action: { type: http, url: '${receiver.url}/hang' } }
  - { <<: *close, name: report, after: close }
`,
  );
  const cronce = await startCronce(scope, { ...store, args: [file] });
  const cli = (...args) => runCli(args, { env: { CRONCE_URL: cronce.url, CRONCE_TOKEN: TOKEN } });
  await eventually(() => receiver.arrivals.length);
  await waiting(cronce);

  expect((await cli('waiting')).stdout).toMatch(/report@.* "close" to succeed/);
  expect((await cli('show', 'report')).stdout).toContain('"close" to succeed');
  expect((await cli('limit', 'ls')).stdout).toMatch(/ledger +1 at once +1 +0 +2/);
  expect(await cli('limit', 'rm', 'ledger')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('close'),
  });
  const headers = { cookie: await signIn(cronce.url) };
  for (const path of ['/waiting', '/schedules/report'])
    expect(await (await fetch(cronce.url + path, { headers })).text()).toMatch(/close.* to succeed/);

  const exported = (await cli('export')).stdout;
  expect(exported).toMatch(/limits:\s+ledger:/);
  writeFileSync(file, exported);
  expect((await cli('apply', file, '--json')).stdout).not.toMatch(/"(created|updated)": \[\s*"/);
});

test.concurrent('setting one bound of a limit keeps the other', async ({ scope }) => {
  const cronce = await startCronce(scope);
  const set = async (...args) =>
    (await runCli(['limit', 'set', 'crm', ...args], { env: { CRONCE_URL: cronce.url, CRONCE_TOKEN: TOKEN } }))
      .stdout;
  await set('--rate', '10/Minutes');
  expect(await set('--concurrent', '5')).toMatch(/5 at once.*10/);
  expect(await set('--concurrent', '5', '--replace')).toMatch(/allows 5 at once\.$/m);
});

test.concurrent('a file with a cycle is refused with no server', async ({ scope }) => {
  const file = join(scope.folder(), 'team.yaml');
  writeFileSync(
    file,
    `schedules:\n  - { name: a, after: a, every: 1h, action: { type: command, command: 'true' } }`,
  );
  expect(await runCli(['check', file])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/:2: .*a after a/),
  });
});

test.concurrent('the library defines limits, and its handlers keep to them', async ({ scope }) => {
  const ends = [];
  const scheduler = await createScheduler({
    redis: (await startRedis(scope)).url,
    log: pino({ enabled: false }),
    handlers: { work: () => new Promise((resolve) => ends.push(resolve)) },
  });
  scope.defer(() => scheduler.close({ drain: '0s' }));
  await scheduler.putLimit('one', { concurrent: 1 });
  for (const name of ['a', 'b']) {
    await scheduler.put({ name, ...NEVER, limit: 'one', action: { type: 'handler', handler: 'work' } });
    await scheduler.run(name);
  }
  await eventually(async () => (await scheduler.waiting()).items.length === 1 && ends.length > 0);
  expect([ends.length, await scheduler.limit('one')]).toMatchObject([1, { running: 1, waiting: 1 }]);
  ends[0]();
  await eventually(() => ends.length === 2);
});
