import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { ROUTES } from '../../dist/api/routes/index.js';
import { PAGES } from '../../dist/dashboard/routes.js';
import { createScheduler } from '../../dist/index.js';
import { command, http, NEVER, runCli, TOKEN } from '../../test/support/cronce.ts';
import { eventually } from '../../test/support/wait.ts';
import { signIn } from '../../test/support/watch.ts';
import { median, ms, startProgram, timed, times, withRedis } from '../stage.ts';

const SIZES = [1000, 10_000];

/** Jobs that differ in their times and commands, and that are not due for months. */
function crontab(count) {
  const month = ((new Date().getMonth() + 6) % 12) + 1;
  const job = (n) =>
    `# Report ${n}\n${n % 60} ${n % 24} ${1 + (n % 28)} ${month} * /opt/reports/run-${n} >> /var/log/reports.log 2>&1\n`;
  return `PATH=/usr/bin:/bin\n${Array.from({ length: count }, (_, n) => job(n)).join('')}`;
}

/** `prepare` is not timed, and its value is given to `work`. */
async function typical(rounds, work, prepare = async (_round) => {}) {
  const results = [];
  for (let round = 0; round < rounds; round++) {
    const prepared = await prepare(round);
    results.push(await timed(() => work(prepared, round)));
  }
  return median(results);
}

async function timeFiles(time, cli, folder, count) {
  writeFileSync(join(folder, 'crontab'), crontab(count));
  const importing = ['import', 'crontab', '--timezone', 'Europe/Paris'];
  writeFileSync(join(folder, 'jobs.yaml'), await cli(...importing));
  await time('cronce apply, all new', 1, () => cli('apply', 'jobs.yaml'));
  for (const args of [importing, ['check', 'jobs.yaml'], ['apply', 'jobs.yaml'], ['export'], ['ls']])
    await time(`cronce ${args[0]}`, 3, () => cli(...args));
}

async function timeCommands(time, cli, { id, waiting, spare }) {
  for (const line of [
    '--help',
    'next @daily',
    'schema',
    'status',
    'dashboard',
    'ls report --limit 50',
    'ls --paused',
    'ls --finished',
    'show probe',
    'history --unresolved',
    'waiting',
    'limit ls',
    'catch-ups',
    'history',
    'history --csv',
    'logs probe',
    `note ${id} seen`,
    'run probe --wait',
    'pause probe',
    'resume probe',
    'token ls',
    'audit',
    'catch-up --dry-run',
    'calendar ls',
    'calendar show desk',
    'alert secret',
  ])
    await time(`cronce ${line.replace(id, 'ID')}`, 3, () => cli(...line.split(' ')));
  await time('cronce add', 3, (_, round) => cli('add', `added-${round}`, '--at', NEVER.at, '--', 'true'));
  await time('cronce rm', 3, (name) => cli('rm', name), spare);
  await time('cronce cancel', 3, (pending) => cli('cancel', pending), waiting);
}

async function timeRoutes(time, program, { id, waiting, spare, missed, catchUp }) {
  const definition = (round) => ({ ...NEVER, description: String(round), action: command('true') });
  const token = async (round) =>
    (await program.post('/v1/tokens', { name: `spare-${round}`, role: 'viewer' })).name;
  const defined = (kind, body) => async (round) =>
    (await program.call('PUT', `/v1/${kind}/spare-${round}`, body)).name;
  const special = {
    'post /v1/preview': { body: () => ({ cron: '0 9 25 * *', calendar: 'desk', roll: 'preceding' }) },
    'get /v1/calendars/{name}': { target: () => 'desk' },
    'put /v1/calendars/{name}': { body: (round) => ({ closed: [`${2100 + round}-06-04`] }) },
    'delete /v1/calendars/{name}': { target: defined('calendars', {}) },
    'get /v1/limits/{name}': { target: defined('limits', { concurrent: 1 }) },
    'put /v1/limits/{name}': { body: (round) => ({ concurrent: round + 1 }) },
    'delete /v1/limits/{name}': { target: defined('limits', { concurrent: 1 }) },
    'get /v1/occurrences/{id}/stretch': { target: missed },
    'post /v1/occurrences/{id}/ack': { target: missed },
    'post /v1/ack': { body: () => ({ schedule: 'probe' }) },
    'post /v1/catch-up': { body: () => ({ dryRun: true }) },
    'get /v1/catch-ups/{id}': { target: () => catchUp },
    'post /v1/catch-ups/{id}/stop': { target: () => catchUp },
    'get /v1/preview': { query: '?cron=30+2+*+*+MON&timezone=Asia/Tokyo' },
    'put /v1/schedules/{name}': { target: () => 'edited', body: definition },
    'delete /v1/schedules/{name}': { target: spare },
    'post /v1/apply': { body: (round) => ({ schedules: [{ name: 'edited', ...definition(round) }] }) },
    'post /v1/occurrences/{id}/cancel': { target: waiting },
    'post /v1/occurrences/{id}/note': { body: () => ({ note: 'seen' }) },
    'post /v1/tokens': { body: (round) => ({ name: `made-${round}`, role: 'viewer' }) },
    'delete /v1/tokens/{name}': { target: token },
  };
  for (const { method, path } of ROUTES) {
    const {
      query = '',
      body,
      target = () => (path.includes('{id}') ? id : 'probe'),
    } = special[`${method} ${path}`] ?? {};
    const call = (name, round) =>
      program.call(method.toUpperCase(), path.replace(/\{\w+\}/, name) + query, body?.(round));
    await time(`${method.toUpperCase()} ${path}`, 15, call, target);
  }
}

async function timePages(time, program, { id, catchUp }) {
  const cookie = await signIn(program.url);
  const paths = PAGES.filter(([method]) => method === 'get').map(([, path]) => path);
  for (const path of [...paths, '/?search=report+7']) {
    const url =
      program.url +
      path.replace(':param', { occurrences: id, 'catch-ups': catchUp }[path.split('/')[1]] ?? 'probe');
    await time(`page ${path}`, 15, async () => {
      const reply = await fetch(url, { headers: { cookie } });
      if (!(await reply.text()) || !reply.ok || reply.url.includes('sign-in'))
        throw new Error(`${path} answered ${reply.status}`);
    });
  }
}

async function timeLibrary(time, scheduler, count) {
  const schedules = Array.from({ length: count }, (_, n) => ({
    name: `customer-${n}`,
    at: `${2100 + (n % 90)}-01-${1 + (n % 28)} ${n % 24}:${10 + (n % 50)}`,
    timezone: 'America/New_York',
    action: { type: 'handler', handler: 'bill', data: { customer: n } },
  }));
  await time('library apply, all new', 1, () => scheduler.apply({ schedules, source: 'customers' }));
  await time('library apply', 3, () => scheduler.apply({ schedules, source: 'customers' }));
  await time('library put', 15, (_, round) => scheduler.put({ ...schedules[0], description: String(round) }));
  await time('library list', 15, () => scheduler.list());
  await time('library list, paused', 15, () => scheduler.list({ paused: true }));
  await time('library history', 15, () => scheduler.history());
  await time('library apply, pruning all', 1, () =>
    scheduler.apply({ schedules: [], source: 'customers', prune: true }),
  );
}

function timeAll(count) {
  return withRedis(async (scope, redis) => {
    const [program, folder, results] = [await startProgram(scope, redis), scope.folder(), {}];
    const time = async (label, ...measuring) => (results[label] = await typical(...measuring));
    const cli = async (...args) => {
      const { code, stdout, stderr } = await runCli(args, {
        cwd: folder,
        env: { CRONCE_URL: program.url, CRONCE_TOKEN: TOKEN },
      });
      if (code !== 0) throw new Error(`cronce ${args.join(' ')}: ${stderr}`);
      return stdout;
    };
    const handlers = { nothing: () => {} };
    const scheduler = await createScheduler({
      redis: redis.url,
      handlers,
      pools: ['library'],
      log: pino({ enabled: false }),
    });
    scope.defer(() => scheduler.close());

    // As many records as schedules, in the histories of a hundred.
    const names = Array.from({ length: 100 }, (_, n) => `busy-${n}`);
    const action = { type: 'handler', handler: 'nothing' };
    await scheduler.apply({
      schedules: names.map((name) => ({ name, ...NEVER, pool: 'library', overlap: 'allow', action })),
    });
    for (let made = 0; made < count; made += names.length)
      await Promise.all(names.map((name) => scheduler.run(name)));
    await eventually(async () => (await scheduler.status()).totals.occurrences.succeeded === count);

    await program.put('probe', { ...NEVER, tags: ['probe'], overlap: 'allow', action: command('echo done') });
    await program.put('unserved', { enabled: false, ...NEVER, pool: 'none', overlap: 'allow', action });
    await program.call('PUT', '/v1/calendars/desk', { include: 'gb-eng' });
    const missed = async () => {
      const { name } = await program.put(randomUUID(), {
        at: new Date().toISOString(),
        action: http('http://127.0.0.1:1'),
      });
      return (await program.recorded(name, 'failed'))[0].id;
    };
    const subjects = {
      missed,
      catchUp: await missed().then(async () => (await program.post('/v1/catch-up')).id),
      id: (await program.finished((await program.run('probe')).id)).id,
      waiting: async () => (await program.run('unserved')).id,
      spare: async (round) => (await program.put(`spare-${round}`, { ...NEVER, action })).name,
    };
    await timeFiles(time, cli, folder, count);
    await timeCommands(time, cli, subjects);
    await timeRoutes(time, program, subjects);
    await timePages(time, program, subjects);
    await timeLibrary(time, scheduler, count);
    return results;
  });
}

/** Each command, route and page, and the library, with a usual number of schedules and records and ten times that. */
export async function interfaces() {
  const [small, large] = [await timeAll(SIZES[0]), await timeAll(SIZES[1])];
  return Object.keys(small).map(
    (label) =>
      `${label}: ${ms(small[label])}, then ${ms(large[label])}: ${times(large[label] / small[label])}`,
  );
}
