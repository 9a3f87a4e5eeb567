import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { command, NEVER, ROOT, startCronce } from '../support/cronce.ts';
import { test } from '../support/test.ts';

const RULES = `${ROOT}examples/prometheus-rules.yaml`;

test('metrics count outcomes, pass promtool, and have all that the example rules use', async ({ scope }) => {
  const cronce = await startCronce(scope);
  const { schedule } = await cronce.perform(command('true'));
  await cronce.perform(command('exit 75'));
  await cronce.put('long', { ...NEVER, action: command('sleep 600') });
  await cronce.run('long');
  await cronce.recorded('long', 'running');

  const metrics = await cronce.get('/metrics');
  expect(metrics.split('\n')).toEqual(
    expect.arrayContaining([
      'cronce_occurrences_total{outcome="succeeded"} 1',
      'cronce_occurrences_total{outcome="failed",class="transient",code="exit_code"} 1',
      'cronce_lateness_seconds_count 2',
      'cronce_duration_seconds_count 2',
      'cronce_running 1',
      'cronce_overdue 0',
      'cronce_ready 1',
      expect.stringMatching(
        new RegExp(`^cronce_last_success_timestamp_seconds\\{schedule="${schedule}"\\} \\d`),
      ),
    ]),
  );
  execFileSync('promtool', ['check', 'metrics'], { input: metrics, stdio: 'pipe' });
  execFileSync('promtool', ['check', 'rules', RULES], { stdio: 'pipe' });
  for (const [name] of readFileSync(RULES, 'utf8').matchAll(/cronce_\w+/g))
    expect(metrics).toContain(`# TYPE ${name} `);
});

test('series by schedule are bounded, and can be chosen with a tag', async ({ scope }) => {
  const cronce = await startCronce(scope);
  const at = new Date(Date.now() + 1500).toISOString();
  const action = { type: 'http', method: 'GET', url: `${cronce.url}/healthz` };
  await cronce.post('/v1/apply', {
    schedules: Array.from({ length: 1100 }, (_, index) => ({ name: `s${index}`, at, action })),
  });
  const series = async () => (await cronce.get('/metrics')).match(/^cronce_last_success/gm)?.length;
  await expect
    .poll(async () => (await cronce.get('/v1/status')).totals.occurrences.succeeded, { timeout: 30_000 })
    .toBe(1100);
  expect(await series()).toBe(1000);
  await cronce.put('s999', { at, action, tags: ['metrics'] });
  expect(await series()).toBe(1);
});
