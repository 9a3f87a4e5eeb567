import type { Logger } from 'pino';
import { z } from 'zod';
import { name } from '../../model/fields.ts';
import { toIso } from '../../model/iso.ts';
import type { Ending } from '../../model/occurrence.ts';
import { messageOf } from '../../model/refusal.ts';
import { dateIn } from '../../timing/instant.ts';
import { ActionError, misconfigured } from '../action-error.ts';
import { defineKind } from '../kind.ts';
import type { Run } from '../run.ts';
import { stopped } from '../stop.ts';
import type { Handler, HandlerContext, HandlerOccurrence } from './types.ts';

const schema = z.strictObject({ type: z.literal('handler'), handler: name, data: z.unknown().optional() });

export const handler = defineKind({
  schema,
  defaultTimeout: '24h',
  slowToStart: true,
  target: (action) => `handler ${action.handler}`,
  open: ({ handlers = {}, log }) =>
    Promise.resolve({
      run(action, run): Promise<Ending> {
        if (!Object.hasOwn(handlers, action.handler))
          throw misconfigured(`this instance has no handler named "${action.handler}"`);
        const start = (): Promise<Ending> =>
          call(handlers[action.handler] as Handler, new Context(action.data, run, log), run);
        return run.options.trace?.within(start) ?? start();
      },
    }),
});

/** Builds each property only when it is read, since most handlers read few and a burst runs thousands of handlers. */
class Context implements HandlerContext {
  readonly data: unknown;
  readonly #run: Run;
  readonly #log: Logger;
  #signal: AbortSignal | undefined;

  constructor(data: unknown, run: Run, log: Logger) {
    this.data = data;
    this.#run = run;
    this.#log = log;
  }

  get occurrence(): HandlerOccurrence {
    const { id, key, schedule, scheduledFor, timezone } = this.#run.identity;
    return {
      id,
      idempotencyKey: key,
      schedule,
      scheduledFor: toIso(scheduledFor),
      scheduledDate: dateIn(timezone, scheduledFor),
    };
  }

  get log(): Logger {
    return this.#log.child({ id: this.#run.identity.id });
  }

  get signal(): AbortSignal {
    if (!this.#signal) {
      const controller = new AbortController();
      this.#run.stop.onStop(({ code }) =>
        controller.abort(new DOMException(code, code === 'timeout' ? 'TimeoutError' : 'AbortError')),
      );
      this.#signal = controller.signal;
    }
    return this.#signal;
  }
}

function call(handle: Handler, context: Context, run: Run): Promise<Ending> {
  if (run.stop.cause) return Promise.resolve(stopped(run.stop.cause, 'none', 'the handler did not start'));
  return new Promise((resolve) => {
    const settled = settle(handle, context, run).then(resolve);
    // A function cannot be killed. The record ends now, but the run counts for `overlap` until the function returns.
    run.stop.onStop((cause) => {
      run.lingering = settled;
      resolve(stopped(cause, 'possible', 'the handler did not finish'));
    });
  });
}

async function settle(handle: Handler, context: Context, { output }: Run): Promise<Ending> {
  try {
    const returned = await handle(context);
    if (typeof returned === 'string') output.write(Buffer.from(returned));
    return { outcome: 'succeeded' };
  } catch (error) {
    if (error instanceof Error && error.stack) output.write(Buffer.from(error.stack));
    const known =
      error instanceof ActionError
        ? error
        : new ActionError(`the handler threw: ${messageOf(error)}`, { class: 'unknown' });
    return { outcome: 'failed', failure: known.failure };
  }
}
