import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { ROOT, runCli, startCronce, TOKEN } from '../support/cronce.ts';
import { test } from '../support/test.ts';

const { jobs } = parse(readFileSync(`${ROOT}examples/github-workflow.yaml`, 'utf8'));
const file = (...schedules) => `source: billing\nschedules:\n${schedules.join('\n')}\n`;
const entry = (name, cron, key) =>
  `  - { name: ${name}, cron: '${cron}', action: { type: http, url: 'http://127.0.0.1:1/?k=${key}' } }`;

test('the workflow shows a pull request its changes with a viewer, and applies a merge with an editor', async ({
  scope,
}) => {
  const [cronce, cwd] = [await startCronce(scope), scope.folder()];
  const cli = (token, args) => runCli(args, { cwd, env: { CRONCE_URL: cronce.url, CRONCE_TOKEN: token } });
  const create = async (...args) => (await cli(TOKEN, ['token', 'create', ...args])).stdout.trim();
  const secrets = {
    CRONCE_VIEWER_TOKEN: await create('billing-plan'),
    CRONCE_EDITOR_TOKEN: await create(
      'billing-apply',
      '--role',
      'editor',
      '--sources',
      'billing',
      '--expires',
      '90d',
    ),
  };
  const job = ({ env, steps }, text) => {
    writeFileSync(join(cwd, 'schedules.yaml'), text);
    return cli(secrets[/secrets\.(\w+)/.exec(env.CRONCE_TOKEN)[1]], steps.at(-1).run.split(' ').slice(2));
  };

  await job(jobs.apply, file(entry('close', '0 18 1 1 *', 'hunter2'), entry('old', '0 1 1 1 *', 'x')));
  const next = file(entry('close', '0 19 1 1 *', 'y'), entry('new', '0 2 1 1 *', 'x'));
  const plan = await job(jobs.plan, next);
  expect(plan).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\+ new[^]*~ close[^]*0 19[^]*- old[^]*dry run/),
  });
  expect(plan.stdout).not.toContain('hunter2');
  expect((await job(jobs.plan, file(entry('close', '0 25 * * *', 'y')))).code).toBe(2);
  expect((await job({ ...jobs.apply, env: jobs.plan.env }, next)).code).toBe(3);
  expect((await cronce.all('/v1/schedules')).map(({ name }) => name)).toEqual(['close', 'old']);

  expect((await job(jobs.apply, next)).stdout).toContain('1 created, 1 updated, 1 deleted');
  expect((await job(jobs.apply, next.replace('billing', 'payroll'))).stderr).toContain(
    'may change only what belongs to "billing"',
  );
  expect((await cli(secrets.CRONCE_EDITOR_TOKEN, ['export', '--source', 'billing'])).stdout).toContain(
    '?k=y',
  );
  expect((await cli(secrets.CRONCE_VIEWER_TOKEN, ['export'])).code).toBe(3);
  expect((await cli(TOKEN, ['token', 'ls'])).stdout).toMatch(
    /billing-apply +editor .* in \d+.*sources billing; pools default/,
  );
});
