import type { Logger } from 'pino';
import { SECOND } from '../../model/duration.ts';
import { amount } from '../../model/words.ts';
import { Capture } from '../capture.ts';
import type { Run } from '../run.ts';

const LINE_END = 0x0a;
/** A command that prints without end must not crowd out the log's own lines. */
const MOST_LINES_A_SECOND = 10_000;
/** Shorter lines of a secret, such as "}", are not masked, because that would hide ordinary text. */
const SHORTEST_SECRET_LINE = 4;

/** Copies a command's output to the log, a line at a time, with its secrets masked. */
export class OutputLog {
  readonly #log: Logger;
  readonly #hidden: string[];
  #line = new Capture();
  #second = { since: performance.now(), lines: 0 };

  constructor(log: Logger, run: Run) {
    const { id, schedule } = run.identity;
    this.#log = log.child({ id, schedule, output: true });
    // Output is logged line by line, so each line of a multi-line secret, such as a key, is masked separately.
    this.#hidden = run
      .hidden()
      .flatMap((secret) => [
        secret,
        ...secret.split(/\r?\n/).filter(({ length }) => length >= SHORTEST_SECRET_LINE),
      ]);
  }

  write(chunk: Buffer): void {
    if (performance.now() - this.#second.since >= SECOND) this.#endSecond();
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_END, start)) >= 0; start = end + 1)
      this.#endLine(chunk, start, end);
    this.#line.write(chunk.subarray(start));
  }

  close(): void {
    this.#endSecond();
    if (this.#line.length > 0) this.#endLine(Buffer.alloc(0), 0, 0);
  }

  #endLine(chunk: Buffer, start: number, end: number): void {
    if (++this.#second.lines <= MOST_LINES_A_SECOND) {
      this.#line.write(chunk.subarray(start, end));
      this.#log.info(this.#line.text(this.#hidden).replace(/\r$/, ''));
    }
    if (this.#line.length > 0) this.#line = new Capture();
  }

  #endSecond(): void {
    const dropped = this.#second.lines - MOST_LINES_A_SECOND;
    if (dropped > 0)
      this.#log.warn(
        `left out ${amount(dropped, 'line')} of output; the log takes ${amount(MOST_LINES_A_SECOND)} a second`,
      );
    this.#second = { since: performance.now(), lines: 0 };
  }
}
