import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { SECOND } from '../model/duration.ts';
import { codeOf, messageOf } from '../model/refusal.ts';
import { misconfigured } from './action-error.ts';

export class Secrets {
  readonly #env: NodeJS.ProcessEnv;
  readonly #folder: string | undefined;
  // Cached for a second, so that a burst reads each file once and a rotated secret is still picked up quickly.
  readonly #files = new LRUCache<string, string>({ max: 10_000, ttl: SECOND });

  constructor(env: NodeJS.ProcessEnv, folder: string | undefined) {
    this.#env = env;
    this.#folder = folder;
  }

  get(name: string): string {
    const value = this.#env[`CRONCE_SECRET_${name}`] ?? this.#files.get(name) ?? this.#read(name);
    // An empty secret is refused, because it is nearly always a variable that a deployment failed to fill.
    if (value) return value;
    const fix = `set CRONCE_SECRET_${name}, or put a file of that name in --secrets-dir`;
    throw misconfigured(
      `the secret ${name} is ${value === undefined ? 'not set' : 'empty'} on this instance; ${fix}`,
    );
  }

  #read(name: string): string | undefined {
    if (this.#folder === undefined) return undefined;
    try {
      const value = new TextDecoder().decode(readFileSync(join(this.#folder, name))).replace(/[\r\n]+$/, '');
      this.#files.set(name, value);
      return value;
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw misconfigured(`the secret ${name} cannot be read: ${messageOf(error)}`);
    }
  }
}
