import { z } from 'zod';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export const putPassScript = new Script({
  module: 'access.put-pass',
  access: 'upkeep',
  input: z.object({ key: z.string(), holder: z.string(), lifetime: z.int() }),
  output: returns(),
});

export async function putPass(store: Store, key: string, holder: string, lifetime: number): Promise<void> {
  await store.run(putPassScript, { key, holder, lifetime });
}

export const readPassScript = new Script({
  module: 'access.read-pass',
  access: 'read',
  input: z.object({ key: z.string(), spend: z.boolean() }),
  output: returns<string | null>(),
});

/** Only spending a pass needs to write. So a session still works while Redis refuses writes. */
const spendPassScript = new Script({ ...readPassScript.options, access: 'upkeep' });

/** Returns the holder of a pass: a token's hash, or a person as JSON. `spend` also deletes the pass. */
export async function readPass(store: Store, key: string, spend: boolean): Promise<string | undefined> {
  return (await store.run(spend ? spendPassScript : readPassScript, { key, spend })) ?? undefined;
}
