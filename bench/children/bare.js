// The limit: it knows every request beforehand, stores nothing and records nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from 'undici';
import { requestFor } from './request.js';
import { answer } from './tally.js';

let requests;

answer({
  load(schedules) {
    requests = schedules.map(({ url, ...schedule }) => ({
      schedule,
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
        const { schedule, origin, path } = requests[next++];
        const request = requestFor(schedule, `${schedule.name}@${dueAt}`, scheduledFor);
        await (await agent.request({ origin, path, ...request })).body.dump();
      }
    };
    await Promise.all(Array.from({ length: concurrency }, loop));
    await agent.close();
  },
});
