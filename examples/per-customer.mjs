// Embeds cronce with one schedule for each customer, in the customer's own zone.
// Run it with: node examples/per-customer.mjs
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ActionError, createScheduler } from 'cronce';

const customers = [
  { id: 'acme', timezone: 'America/New_York', card: true },
  { id: 'kaisha', timezone: 'Asia/Tokyo', card: true },
  { id: 'nordlys', timezone: 'Europe/Oslo', card: false },
];

// A real service would give `redis: 'redis://…'`, and share it between its processes.
const dataDir = await mkdtemp(join(tmpdir(), 'cronce-example-'));
const scheduler = await createScheduler({
  dataDir,
  handlers: {
    bill({ occurrence, data }) {
      const customer = customers.find(({ id }) => id === data.customer);
      if (!customer.card)
        throw new ActionError('there is no card on file', { class: 'permanent', effect: 'none' });
      // Pass occurrence.idempotencyKey to the payment provider, and `signal` to whatever can be aborted.
      return `billed ${customer.id} for ${occurrence.scheduledDate}`;
    },
  },
});

// Applying is safe at every start: what is unchanged stays, and `prune` deletes former customers' schedules.
await scheduler.apply({
  source: 'customers',
  prune: true,
  schedules: customers.map(({ id, timezone }) => ({
    name: `bill-${id}`,
    cron: '0 9 1 * *',
    timezone,
    action: { type: 'handler', handler: 'bill', data: { customer: id } },
  })),
});

for (const { name, timezone, nextAt } of (await scheduler.list()).items) {
  console.log(`${name} is next due at 09:00 in ${timezone}, which is ${nextAt}`);
  const finished = once(scheduler.events, 'finished');
  await scheduler.run(name);
  const [{ outcome, output, failure }] = await finished;
  console.log(`  run by hand, it ${outcome}: ${failure?.reason ?? output}`);
}

await scheduler.close();
await rm(dataDir, { recursive: true });
