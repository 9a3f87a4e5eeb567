import { setTimeout as sleep } from 'node:timers/promises';
import { KEPT_BYTES, LEFT_OUT } from '../../actions/capture.ts';
import type { Client } from '../../api/client.ts';
import { isFinished, type Occurrence } from '../../model/occurrence.ts';
import { printableLines } from '../terminal.ts';

/** Writes each part of an occurrence's output only once, however often `show` is called with it. */
export class OutputWriter {
  /** For the whole output, or for each step's: how many of the original bytes have been accounted for. */
  readonly #positions = new Map<string, number>();
  #atLineStart = true;

  show({ output, steps }: Occurrence): void {
    for (const part of steps ?? [{ name: '', output }]) {
      if (!part.output) continue;
      if (part.name && !this.#positions.has(part.name))
        this.#write(`${this.#atLineStart ? '' : '\n'}==> ${part.name}\n`);
      this.#positions.set(part.name, this.#showFrom(this.#positions.get(part.name) ?? 0, part.output));
    }
  }

  /** On a terminal, ends the last line, so that what follows starts on its own line. */
  end(): void {
    if (!this.#atLineStart && process.stdout.isTTY) this.#write('\n');
  }

  #showFrom(position: number, output: string): number {
    const [head = '', dropped, tail = ''] = output.split(LEFT_OUT);
    const pieces: [start: number, text: string][] = [[0, head]];
    if (dropped) pieces.push([KEPT_BYTES + Number(dropped), tail]);
    for (const [start, text] of pieces) {
      const bytes = Buffer.from(text);
      if (start > position) this.#write(`\n[… ${start - position} bytes left out …]\n`);
      this.#write(bytes.subarray(Math.max(position - start, 0)).toString());
      position = Math.max(position, start + bytes.length);
    }
    return position;
  }

  #write(text: string): void {
    if (!text) return;
    this.#atLineStart = text.endsWith('\n');
    process.stdout.write(process.stdout.isTTY ? printableLines(text) : text);
  }
}

/** Reads an occurrence until it has finished, often at first and less often later. */
export async function follow(
  client: Client,
  first: Occurrence,
  onSight: (occurrence: Occurrence) => void,
): Promise<Occurrence> {
  let occurrence = first;
  for (let delay = 10; ; delay = Math.min(delay * 2, 400)) {
    onSight(occurrence);
    if (isFinished(occurrence.outcome)) return occurrence;
    await sleep(delay);
    occurrence = await client.occurrence(occurrence.id);
  }
}
