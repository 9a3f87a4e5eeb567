// Has the release that stored format 1 write the two files beside this one: `node test/store/format-1/write.ts`.
// dump.rdb is its store, and answers.json is what its API said of that store.
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { command, http, NEVER, startCronce } from '../../support/cronce.ts';
import { startReceiver } from '../../support/receiver.ts';
import { startRedis } from '../../support/redis.ts';
import { buildCommit, FORMAT_1_COMMIT } from '../../support/release.ts';
import { Scope } from '../../support/scope.ts';
import { eventually } from '../../support/wait.ts';

const scope = new Scope();
try {
  const [redis, receiver] = [await startRedis(scope), await startReceiver(scope)];
  const program = buildCommit(scope, FORMAT_1_COMMIT);
  const args = ['--lease', '2s', '--alert-webhook', `${receiver.url}/status/500`];
  const env = { CRONCE_SECRET_RECEIVER: receiver.url, CRONCE_SECRET_HOOK: `${receiver.url}/status/500` };
  const start = () => startCronce(scope, { redis, prefix: 'cronce', program, args, env });
  const to = (path) => http(`{{secret.RECEIVER}}${path}`);
  const soon = { at: new Date(Date.now() + 3000).toISOString() };

  const doomed = await start();
  await doomed.put('lost', { ...NEVER, action: to('/hang') });
  await doomed.run('lost');
  await eventually(() => receiver.of('lost').length === 1);
  await doomed.stop('SIGKILL');

  const cronce = await start();
  const steps = [
    { name: 'first', action: command('echo one') },
    { name: 'second', action: to('/status/429') },
  ];
  const schedules = {
    ticking: { cron: '* * * * * *', timezone: 'Europe/Paris', tags: ['billing', 'eu'], action: to('/') },
    refused: {
      ...soon,
      tags: ['billing'],
      alerts: { webhook: '{{secret.HOOK}}' },
      action: to('/status/401'),
    },
    output: {
      ...soon,
      retention: { age: '400d' },
      action: command(String.raw`printf 'tab\tand 😀\n'; exit 3`),
    },
    steps: { ...soon, action: { type: 'steps', steps } },
    running: { every: '1s', timeout: '1h', action: to('/hang') },
    paused: { every: '1s', action: to('/') },
    unserved: { every: '1s', pool: 'nobody', action: to('/') },
    pending: { ...NEVER, pool: 'nobody', startWithin: '1h', action: to('/') },
    cancelled: { ...NEVER, pool: 'nobody', action: to('/') },
    deleted: { at: '2020-01-01', action: to('/') },
    corrupt: { ...soon, action: to('/') },
  };
  for (const [name, schedule] of Object.entries(schedules)) await cronce.put(name, schedule);
  await cronce.put('ticking', { ...schedules.ticking, description: 'Edited once' });
  await cronce.post('/v1/schedules/paused/pause', { note: 'an incident' });
  await cronce.call('DELETE', '/v1/schedules/deleted');
  await cronce.run('pending', undefined, { 'idempotency-key': 'once' });
  await cronce.post(`/v1/occurrences/${(await cronce.run('cancelled')).id}/cancel`);
  const [refused] = await cronce.recorded('refused', 'failed');
  await cronce.finished((await cronce.run('refused', { for: refused.id })).id);
  await cronce.post(`/v1/occurrences/${refused.id}/note`, { note: 'the key had expired' });
  const [corrupt] = await cronce.recorded('corrupt', 'succeeded');
  await redis.admin.hset('{cronce}:records', corrupt.id, 'garbage');
  const { token } = await cronce.post('/v1/tokens', { name: 'ci', role: 'operator' });
  await cronce.recorded('lost', 'lost');
  await eventually(async () => (await cronce.history('unserved'))[0]?.count > 2);
  await eventually(
    async () => (await cronce.get('/v1/status')).alerts.owed.filter(({ error }) => error).length === 2,
  );
  await cronce.stop('SIGKILL');
  await redis.admin.save();
  copyFileSync(join(redis.dir, 'dump.rdb'), new URL('dump.rdb', import.meta.url));

  // From a process that fires nothing, so that the answers are of the store as it was saved.
  const { createScheduler } = await import(join(program, '../../index.js'));
  const reader = await createScheduler({ redis: redis.url, fire: false });
  scope.defer(() => reader.close());
  const api = reader.api({ token: 'admin' });
  const answers = {};
  const ask = async (path) =>
    (answers[path] = await (
      await api.request(`/v1/${path}`, { headers: { authorization: 'Bearer admin' } })
    ).json());
  for (const path of ['schedules', 'schedules?tag=eu', 'schedules?health=unhealthy', 'upcoming', 'tokens'])
    await ask(path);
  for (const name of [...Object.keys(schedules), 'lost']) {
    await ask(`schedules/${name}/changes`);
    await ask(`occurrences?schedule=${name}`);
  }
  for (const filter of ['tag=billing', 'outcome=failed,lost', 'trigger=manual'])
    await ask(`occurrences?${filter}`);
  for (const { id } of (await ask('occurrences?limit=1000')).items) await ask(`occurrences/${id}`);
  await ask(`occurrences/${refused.id}/reruns`);
  const { alerts, totals } = await reader.status();
  const fixture = { savedAt: Date.now(), token, owed: alerts.owed, records: totals.occurrences, answers };
  writeFileSync(new URL('answers.json', import.meta.url), `${JSON.stringify(fixture)}\n`);
} finally {
  await scope.close();
}
