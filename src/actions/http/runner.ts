import type { Dispatcher } from 'undici';
import type { Ending } from '../../model/occurrence.ts';
import type { ActionSettings, Crowd, Runner } from '../kind.ts';
import type { Run } from '../run.ts';
import { stopped } from '../stop.ts';
import { openDispatcher } from './dispatcher.ts';
import { exchange } from './exchange.ts';
import { TokenCache } from './oauth.ts';
import { buildRequest, requestTo } from './request.ts';
import type { HttpAction, OAuth } from './schema.ts';
import type { Spares } from './spares.ts';

export class HttpRunner implements Runner<HttpAction> {
  readonly #dispatcher: Dispatcher;
  readonly #spares: Spares | undefined;
  readonly #tokens: TokenCache;
  readonly #publicUrl: string | undefined;

  constructor(settings: ActionSettings) {
    ({ dispatcher: this.#dispatcher, spares: this.#spares } = openDispatcher(settings));
    this.#publicUrl = settings.publicUrl;
    this.#tokens = new TokenCache(this.#dispatcher);
  }

  prepare({ actions, dueIn, room }: Crowd<HttpAction>): number {
    const due = new Map<string, number>();
    for (const { action, identity, fill } of actions) {
      try {
        const { origin } = requestTo(action.url, fill).url;
        due.set(origin, (due.get(origin) ?? 0) + 1);
        if (action.auth?.type === 'oauth2') this.#tokens.prepare(action.auth, fill, identity.scheduledFor);
      } catch {
        // Ignored here. The action will meet the same error when it runs, and record it.
      }
    }
    return this.#spares?.prepare(due, dueIn(), room) ?? 0;
  }

  run(action: HttpAction, run: Run): Promise<Ending> {
    if (action.auth?.type === 'oauth2') return this.#runWithToken(action, action.auth, run);
    return exchange(this.#dispatcher, buildRequest(action, run, this.#publicUrl), run);
  }

  close(): Promise<void> {
    this.#spares?.close();
    return this.#dispatcher.destroy();
  }

  async #runWithToken(action: HttpAction, auth: OAuth, run: Run): Promise<Ending> {
    const use = this.#tokens.use(auth, run.fill, run.identity.scheduledFor);
    const token = await run.stop.until(use.token);
    if (token === undefined) return stopped(run.stop.cause!, 'none', 'no token was given');
    run.fill.secrets.push(token);
    const request = buildRequest(action, run, this.#publicUrl);
    request.headers.authorization = `Bearer ${token}`;
    const ending = await exchange(this.#dispatcher, request, run);
    if (ending.result?.status !== 401) return ending;

    // The request is not sent again, with this or any other token. The next occurrence gets a fresh one.
    use.drop();
    if (!use.cached) return ending;
    const reason = `${request.url.host} answered 401 to a cached token, which has been dropped`;
    return { ...ending, failure: { class: 'transient', code: 'token_expired', effect: 'none', reason } };
  }
}
