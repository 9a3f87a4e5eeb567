import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { decodeInstances } from '../../leases/lease.ts';
import { returns, Script } from '../../redis/script.ts';
import type { Store } from '../../store.ts';
import { FROM_1 } from './from-1.ts';
import { type Migration, type Rewrite, type SideEffects, sideEffects } from './migration.ts';

const MIGRATIONS = [FROM_1];
const PORTION = 1000;
const ASK_AGAIN_AFTER = 250;

const stage = z.object({ during: z.string(), keys: z.array(z.string()) });

export const beginScript = new Script({
  module: 'format.migrations.begin-migration',
  access: 'upkeep',
  input: stage.extend({ from: z.string(), migrator: z.string(), live: z.boolean(), expired: z.boolean() }),
  output: returns<[hasTurn: 0 | 1, leaseHolders: (string | null)[]]>(),
});

export const readPortionScript = new Script({
  module: 'format.migrations.read-portion',
  access: 'read',
  input: z.object({ key: z.string(), cursor: z.string(), limit: z.int() }),
  output: returns<[left: number, cursor: string, fieldsAndValues: string[]]>(),
});

export const writePortionScript = new Script({
  module: 'format.migrations.write-portion',
  access: 'upkeep',
  input: sideEffects.extend({
    during: z.string(),
    migrator: z.string(),
    key: z.string(),
    fields: z.array(z.string()),
    values: z.array(z.string()),
  }),
  output: returns<0 | 1>(),
});

export const finishScript = new Script({
  module: 'format.migrations.finish-migration',
  access: 'upkeep',
  input: stage.extend({ to: z.string() }),
  output: returns(),
});

export interface MigratorOptions {
  /** How long an instance that has lost touch with Redis is given to return. */
  lease: number;
  /** No other process can reach this store, so the leases in it are those of dead instances. */
  alone: boolean;
  /** Receives news of what the migration is doing, or waiting for. */
  report: (progress: string) => void;
}

/** The migration that a store in this format needs next, or is in the middle of. */
export function migrationFor(format: string): Migration | undefined {
  return MIGRATIONS.find(({ from }) => from === Number.parseInt(format, 10));
}

/** One process's part in migrating a store. Any number may try at once, and any of them may die. */
export class Migrator {
  readonly #store: Store;
  readonly #options: MigratorOptions;
  readonly #token = randomUUID();
  readonly #since = performance.now();

  constructor(store: Store, options: MigratorOptions) {
    this.#store = store;
    this.#options = options;
  }

  /** Carries out a migration, or waits a moment if it cannot yet. The caller reads the format to see if it is done. */
  async attempt({ from, rewrites }: Migration): Promise<void> {
    const { lease, alone, report } = this.#options;
    const [to, during, keys] = [String(from + 1), `${from}-to-${from + 1}`, Object.keys(rewrites)];
    const [hasTurn, leaseHolders] = await this.#store.run(beginScript, {
      from: String(from),
      during,
      keys,
      migrator: this.#token,
      live: !alone,
      // After an outage of Redis every lease has expired, though the instances may be alive and have outcomes to write.
      expired: !alone && performance.now() - this.#since < lease,
    });
    if (!hasTurn) {
      const holders = decodeInstances(leaseHolders).map(({ id, host }) => `${id} on ${host}`);
      report(
        holders.length > 0
          ? `waiting to migrate the store to format ${to}, until these instances of an older release have stopped: ${holders.toSorted().join(', ')}`
          : `waiting for another instance to migrate the store to format ${to}`,
      );
      return sleep(ASK_AGAIN_AFTER);
    }
    report(`migrating the store from format ${from} to format ${to}`);
    for (const key of keys) if (!(await this.#rewrite(key, rewrites[key]!, during))) return;
    await this.#store.run(finishScript, { during, keys, to });
  }

  /** Returns false if another process has taken the turn. */
  async #rewrite(key: string, rewrite: Rewrite, during: string): Promise<boolean> {
    for (let cursor = '0'; ;) {
      const { output, mark } = await this.#store.send(readPortionScript, { key, cursor, limit: PORTION });
      const [left, next, found] = output;
      if (left === 0) return true;
      const effects: SideEffects = {
        renames: {},
        heldByStore: [],
        toTrim: [],
        recoveredByNext: [],
        unresolved: [],
        stretches: [],
        unproven: [],
      };
      const fields = found.filter((_, index) => index % 2 === 0);
      const values = fields.map((field, index) => rewrite(field, found[2 * index + 1]!, effects, mark.epoch));
      const portion = { ...effects, during, migrator: this.#token, key, fields, values };
      if ((await this.#store.run(writePortionScript, portion)) === 0) return false;
      cursor = next;
    }
  }
}
