// `npm run bench`, or `npm run bench -- NAME…` for some scenarios. docs/performance.md explains the method.
import { randomBytes } from 'node:crypto';
import { cpus, totalmem } from 'node:os';
import { Scope } from '../test/support/scope.ts';
import { makeCertificate } from '../test/support/tls.ts';
import { actions } from './scenarios/actions.ts';
import { burst } from './scenarios/burst.ts';
import { calendars } from './scenarios/calendars.ts';
import { cold } from './scenarios/cold.ts';
import { interfaces } from './scenarios/interfaces.ts';
import { catchUp, unresolved } from './scenarios/recovery.ts';
import { history, schedules } from './scenarios/scale.ts';
import { steady } from './scenarios/steady.ts';
import { expiry, largeApply, memory, migrate, prune, register } from './scenarios/storage.ts';
import { limited, waiting } from './scenarios/waiting.ts';
import { startChild } from './stage.ts';

const SLOW = { concurrencies: [250, 1000, 4000], periods: { cronce: 10, bullmq: 12 } };
const LARGE = { periods: { cronce: 15, bullmq: 60 } };

const SCENARIOS = {
  'https-10k': burst('https', 10_000, SLOW),
  'signed-10k': burst('signed', 10_000, SLOW),
  'origins-10k': burst('origins', 10_000, { ...SLOW, periods: { cronce: 15, bullmq: 20 } }),
  'slow-10k': burst('slow', 10_000, SLOW),
  'varied-10k': burst('varied', 10_000, { ...SLOW, concurrencies: [2000, 4000, 10_000] }),
  'distant-100': burst('distant', 100, { concurrencies: [100], periods: { cronce: 10, bullmq: 5 } }),
  cold,
  'zones-10k': burst('zones', 10_000, { probe: true }),
  'zones-100k': burst('zones', 100_000, { ...LARGE, probe: true }),
  'watched-10k': burst('zones', 10_000, { watched: true }),
  'utc-10k': burst('utc', 10_000),
  'utc-100k': burst('utc', 100_000, LARGE),
  'mixed-10k': burst('mixed', 10_000),
  'zones-100': burst('zones', 100, { periods: { cronce: 5, bullmq: 5 } }),
  'handlers-10k': burst('handlers', 10_000),
  actions,
  interfaces,
  limited,
  waiting,
  unresolved,
  'catch-up': catchUp,
  calendars,
  steady,
  register,
  prune,
  'apply-100k': largeApply,
  memory,
  migrate,
  expiry,
  schedules,
  history,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
const unknown = names.find((name) => !(name in SCENARIOS));
if (unknown)
  throw new Error(`there is no scenario "${unknown}"; choose from ${Object.keys(SCENARIOS).join(', ')}`);

console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`,
);
const scope = new Scope();
try {
  const { certFile, keyFile } = makeCertificate(scope);
  Object.assign(process.env, {
    NODE_EXTRA_CA_CERTS: certFile,
    CRONCE_SECRET_BENCH: `whsec_${randomBytes(24).toString('base64')}`,
  });
  const receiver = await startChild(scope, 'receiver', [certFile, keyFile]);
  for (const name of names) {
    console.log(`\n${name}`);
    for (const line of (await SCENARIOS[name](receiver)).filter(Boolean)) console.log(`  ${line}`);
  }
} finally {
  await scope.close();
}
