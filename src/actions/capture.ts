import { mask, maskCutEdge } from './mask.ts';

/** How many bytes are kept from each end of the output. */
export const KEPT_BYTES = 8 * 1024;

/** Finds the line that stands between the head and the tail. */
export const LEFT_OUT = /\n\[… (\d+) bytes left out …\]\n/;

const EMPTY = Buffer.alloc(0);

/** Keeps the head and the tail of any amount of output. */
export class Capture {
  readonly #kept: number;
  #head = EMPTY;
  #tail = EMPTY;
  #length = 0;

  constructor(kept = KEPT_BYTES) {
    this.#kept = kept;
  }

  get length(): number {
    return this.#length;
  }

  write(chunk: Uint8Array): void {
    const room = this.#kept - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, chunk.subarray(0, room)]);
    if (chunk.length > room) {
      this.#tail = Buffer.concat([this.#tail, chunk.subarray(room).subarray(-this.#kept)]).subarray(
        -this.#kept,
      );
    }
    this.#length += chunk.length;
  }

  text(secrets: string[]): string {
    return this.#render(secrets, mask);
  }

  /** For output that is still arriving. The text may end in the middle of a secret, so any such part is dropped. */
  textSoFar(secrets: string[]): string {
    return this.#render(secrets, (text) => maskCutEdge(text, secrets, 'end'));
  }

  #render(secrets: string[], maskEnd: typeof mask): string {
    const dropped = this.#length - this.#head.length - this.#tail.length;
    if (dropped === 0) return maskEnd(Buffer.concat([this.#head, this.#tail]).toString(), secrets);
    const head = maskCutEdge(this.#head.toString(), secrets, 'end');
    const tail = maskEnd(maskCutEdge(this.#tail.toString(), secrets, 'start'), secrets);
    return `${head}\n[… ${dropped} bytes left out …]\n${tail}`;
  }
}
