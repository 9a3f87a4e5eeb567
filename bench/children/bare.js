// The limit: it knows every request beforehand, stores nothing and records nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from 'undici';
import { answer } from './tally.js';

let requests;

answer({
  load(schedules) {
    requests = schedules.map(({ name, url }) => ({
      name,
      origin: new URL(url).origin,
      path: new URL(url).pathname,
    }));
  },
  async burst({ dueAt, concurrency }) {
    // New connections for each burst, as the others have after lying idle.
    const agent = new Agent();
    const scheduledFor = new Date(dueAt).toISOString();
    while (Date.now() < dueAt) await sleep(dueAt - Date.now());
    let next = 0;
    const loop = async () => {
      while (next < requests.length) {
        const { name, origin, path } = requests[next++];
        const headers = {
          'idempotency-key': `${name}@${dueAt}`,
          'cronce-schedule': name,
          'cronce-scheduled-for': scheduledFor,
        };
        await (await agent.request({ origin, path, method: 'POST', headers })).body.dump();
      }
    };
    await Promise.all(Array.from({ length: concurrency }, loop));
    await agent.close();
  },
});
