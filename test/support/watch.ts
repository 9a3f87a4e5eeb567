import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiAt, TOKEN } from './cronce.ts';

/** As often as an open dashboard asks. */
const INTERVAL = 1500;

async function read(url, headers) {
  const reply = await fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(10_000) });
  await reply.text();
  return reply;
}

/** The cookie of an admin's session on the dashboard. */
export async function signIn(url) {
  const { path } = await apiAt(url).post('/v1/sign-in-links');
  return (await read(`${url}/${path}`)).headers.get('set-cookie').split(';')[0];
}

/** What people add in production: a webhook for alerts, a scraper of metrics and an open dashboard. */
export async function startWatchers(scope) {
  const seen = { notices: 0, pages: 0, scrapes: 0 };
  const webhook = createServer((_, response) => response.end(String(++seen.notices)));
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  let watching = true;
  scope.defer(() => {
    watching = false;
    webhook.close().closeAllConnections();
  });

  /** `urlNow` gives the instance's address, which a restart may change. Faults may keep it from answering. */
  async function watch(urlNow) {
    let cookie;
    while (watching) {
      try {
        const url = urlNow();
        cookie ??= await signIn(url);
        if ((await read(`${url}/metrics`, { authorization: `Bearer ${TOKEN}` })).ok) seen.scrapes++;
        if ((await read(url, { cookie })).ok) seen.pages++;
        else cookie = undefined;
      } catch {
        cookie = undefined;
      }
      await sleep(INTERVAL);
    }
  }

  return { seen, watch, args: ['--alert-webhook', `http://127.0.0.1:${webhook.address().port}`] };
}
