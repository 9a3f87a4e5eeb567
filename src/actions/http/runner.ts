import type { Dispatcher } from 'undici';
import type { Ending } from '../../model/occurrence.ts';
import type { ActionSettings, Run, Runner } from '../kind.ts';
import { openDispatcher } from './dispatcher.ts';
import { exchange } from './exchange.ts';
import { buildRequest } from './request.ts';
import type { HttpAction } from './schema.ts';

export class HttpRunner implements Runner<HttpAction> {
  readonly #dispatcher: Dispatcher;

  constructor(settings: ActionSettings) {
    this.#dispatcher = openDispatcher(settings);
  }

  run(action: HttpAction, run: Run): Promise<Ending> {
    return exchange(this.#dispatcher, buildRequest(action, run), run);
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }
}
