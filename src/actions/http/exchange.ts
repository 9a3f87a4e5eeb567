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

/** How much of a reply to cronce's own request is read whole. A token with many claims fills tens of kilobytes. */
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

/** For a request of cronce's own, which is no action's and so has its own deadline. */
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
  /** Set as the request is about to be written to a connected socket: no error code tells that. */
  #sending: Dispatcher.DispatchController | undefined;
  /** Once there is a status, it is the outcome, whatever becomes of the body. */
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
    // It must not leave after it was recorded as unsent, nor again if undici should ever offer it twice.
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
