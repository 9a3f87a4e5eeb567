import type { Dispatcher } from 'undici';
import { formatDuration } from '../../model/duration.ts';
import type { Ending } from '../../model/occurrence.ts';
import { messageOf } from '../../model/refusal.ts';
import { Capture } from '../capture.ts';
import type { Run } from '../run.ts';
import { connectFailure, disconnected } from '../network.ts';
import { Stop, type StopCause, stopped } from '../stop.ts';
import type { HttpRequest } from './request.ts';
import { proxyRefusal, type ResponseHeaders, retryAfterIn, statusFailure } from './status.ts';

/** The longest reply to cronce's own requests that is kept whole. A token with many claims takes tens of kilobytes. */
const LONGEST_REPLY = 1024 * 1024;

type Sender = Pick<Run, 'stop' | 'output'> & Partial<Pick<Run, 'fill'>>;

/** Sends one request, once. `dispatch` neither follows redirects nor sends again, as `fetch` would. */
export function exchange(dispatcher: Dispatcher, request: HttpRequest, run: Sender): Promise<Ending> {
  const { url, method, headers, body } = request;
  return new Promise((resolve) => {
    const handler = new Exchange(url, run, resolve);
    run.stop.onStop((cause) => handler.abandon(cause));
    if (!run.stop.cause)
      dispatcher.dispatch(
        { origin: url.origin, path: url.pathname + url.search, method, headers, body },
        handler,
      );
  });
}

/** Sends a request of cronce's own, such as for a token. No action's timeout covers it, so `limit` does. */
export async function exchangeWithin(
  dispatcher: Dispatcher,
  request: HttpRequest,
  limit: number,
): Promise<Ending> {
  const run = { stop: new Stop(), output: new Capture(LONGEST_REPLY / 2) };
  const timer = setTimeout(() => run.stop.stop({ code: 'timeout', after: formatDuration(limit) }), limit);
  const ending = await exchange(dispatcher, request, run).finally(() => clearTimeout(timer));
  return { ...ending, output: run.output.text([]) };
}

class Exchange implements Dispatcher.DispatchHandler {
  readonly #url: URL;
  readonly #run: Sender;
  readonly #end: (ending: Ending) => void;
  /** Set just before the request is written to a connected socket. Error codes do not show whether it was sent. */
  #sending: Dispatcher.DispatchController | undefined;
  /** Once a status has arrived, it decides the outcome, even if reading the body then fails. */
  #answered: Ending | undefined;

  constructor(url: URL, run: Sender, end: (ending: Ending) => void) {
    this.#url = url;
    this.#run = run;
    this.#end = end;
  }

  abandon(cause: StopCause): void {
    const { host } = this.#url;
    const unanswered = this.#sending
      ? stopped(cause, 'possible', `${host} took the request and gave no answer`)
      : stopped(cause, 'none', `no connection to ${host} was made`);
    this.#end(this.#answered ?? unanswered);
    this.#sending?.abort(new Error('stopped'));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // Never send a request that was already recorded as unsent, or that undici offers for a second time.
    if (this.#run.stop.cause || this.#sending) controller.abort(new Error('stopped'));
    else this.#sending = controller;
  }

  onResponseStart(_: Dispatcher.DispatchController, status: number, headers: ResponseHeaders): void {
    if (status < 200) return;
    const failure = statusFailure(status, headers, this.#url);
    // Error pages and redirects repeat the path, which may be a credential that viewers must not read.
    if (failure) this.#run.fill?.hidePartsOf(this.#url.href);
    this.#answered = {
      outcome: failure ? 'failed' : 'succeeded',
      failure,
      result: { status },
      retryAfter: failure && retryAfterIn(headers),
    };
  }

  onResponseData(_: Dispatcher.DispatchController, chunk: Buffer): void {
    this.#run.output.write(chunk);
  }

  onResponseEnd(): void {
    this.#end(this.#answered!);
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error): void {
    const { host } = this.#url;
    const failure = this.#sending
      ? disconnected(
          `the connection to ${host} broke after the request was sent, before any status: ${messageOf(error)}`,
        )
      : connectFailure(error, host);
    this.#end(this.#answered ?? { outcome: 'failed', failure: proxyRefusal(error, host) ?? failure });
  }
}
