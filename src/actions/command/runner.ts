import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Logger } from 'pino';
import { SECOND } from '../../model/duration.ts';
import type { Ending } from '../../model/occurrence.ts';
import { within } from '../../process/deadline.ts';
import { Tethered } from '../../process/tether.ts';
import type { ActionSettings, Runner } from '../kind.ts';
import type { Run } from '../run.ts';
import { stopped } from '../stop.ts';
import { exitEnding, spawnError } from './exit.ts';
import { type Host, hostOf, type Launch, prepareLaunch } from './launch.ts';
import { OutputLog } from './output-log.ts';
import type { CommandAction } from './schema.ts';

/** Between TERM and KILL. */
const KILL_GRACE = 5 * SECOND;
/** How long to wait for the last output, when a background child keeps the pipe open. */
const OUTPUT_GRACE = 100;

export class CommandRunner implements Runner<CommandAction> {
  readonly #host: Host;
  /** Set if output is copied to the log. */
  readonly #log: Logger | undefined;

  constructor({ env, log, logOutput }: ActionSettings) {
    this.#log = logOutput ? log : undefined;
    this.#host = hostOf(env);
  }

  async run(action: CommandAction, run: Run): Promise<Ending> {
    const launch = await prepareLaunch(action, run, this.#host);
    if (run.stop.cause) return stopped(run.stop.cause, 'none', 'the command did not start');
    const command = await start(launch);
    const output = command.output as Socket;
    const copy = this.#log && new OutputLog(this.#log, run);
    const capture = (chunk: Buffer): void => {
      run.output.write(chunk);
      copy?.write(chunk);
    };
    const closed = new Promise((resolve) => output.on('data', capture).on('close', resolve));
    const exited = once(command.child, 'exit') as Promise<[number | null, string | null]>;

    const cause = (await run.stop.until(exited)) ? undefined : run.stop.cause;
    if (cause) {
      command.signalGroup('SIGTERM');
      await within(KILL_GRACE, Promise.all([exited, closed]));
      command.signalGroup('SIGKILL');
    }
    const [exitCode, signal] = await exited;
    command.release();
    await within(OUTPUT_GRACE, closed);
    // Keep draining the pipe, so that a child left in the background does not block or get SIGPIPE.
    output.off('data', capture).resume().unref();
    copy?.close();
    return cause ? stopped(cause, 'possible', 'the command did not finish') : exitEnding(exitCode, signal);
  }
}

async function start({ argv, ...options }: Launch): Promise<Tethered> {
  try {
    const command = new Tethered(argv, options);
    await once(command.child, 'spawn');
    return command;
  } catch (error) {
    throw spawnError(error);
  }
}
