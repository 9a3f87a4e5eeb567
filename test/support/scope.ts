import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Owns what a test starts, and ends it all in reverse order. */
export class Scope {
  #cleanups = [];

  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  folder() {
    const path = mkdtempSync(join(tmpdir(), 'cronce-test-'));
    this.defer(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
    return path;
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
  }
}
