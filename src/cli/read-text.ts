import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { LIMITS } from '../model/limits.ts';
import { codeOf, messageOf, Refusal } from '../model/refusal.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'this is a folder, not a file',
  EACCES: 'there is no permission to read it',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'this is not UTF-8 text; save it as UTF-8',
};

/** A file's text, or that of standard input for `-`. If `lenient`, a byte that is not UTF-8 becomes U+FFFD. */
export async function readText(path: string, { lenient = false } = {}): Promise<string> {
  try {
    const bytes = await buffer(limited(path === '-' ? process.stdin : createReadStream(path)));
    return new TextDecoder('utf-8', { fatal: !lenient || bytes.includes(0) }).decode(bytes);
  } catch (error) {
    throw new Refusal('invalid', `${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}`);
  }
}

async function* limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > LIMITS.file)
      throw new Error(`a file may have at most ${LIMITS.file / 1024 / 1024} MB`);
    yield chunk;
  }
}
