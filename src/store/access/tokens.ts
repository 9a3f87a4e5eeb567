import { z } from 'zod';
import { permissionsInWords, type Token } from '../../model/access.ts';
import { toIso } from '../../model/iso.ts';
import { encodedEntry, entryFor } from '../format/audit.ts';
import { returns, Script } from '../redis/script.ts';
import type { Store } from '../store.ts';

export const addTokenScript = new Script({
  module: 'access.add-token',
  access: 'upkeep',
  input: z.object({ name: z.string(), hash: z.string(), json: z.string(), entry: encodedEntry }),
  output: returns<0 | 1>(),
});

/** False if the name is taken. */
export async function addToken(store: Store, hash: string, token: Token): Promise<boolean> {
  const { name, role, createdBy, expiresAt: until } = token;
  const entry = entryFor(name, 'token_created', createdBy, {
    role,
    permissions: permissionsInWords(token) || undefined,
    until,
  });
  return (await store.run(addTokenScript, { name, hash, json: JSON.stringify(token), entry })) === 1;
}

export const removeTokenScript = new Script({
  module: 'access.remove-token',
  access: 'upkeep',
  input: z.object({ name: z.string(), entry: encodedEntry }),
  output: returns<0 | 1>(),
});

export async function removeToken(store: Store, name: string, by: string): Promise<boolean> {
  return (await store.run(removeTokenScript, { name, entry: entryFor(name, 'token_revoked', by) })) === 1;
}

export const readTokensScript = new Script({
  module: 'access.read-tokens',
  access: 'read',
  input: z.object({ hash: z.string().optional() }),
  output: returns<[json: (string | null)[], usedAt: (string | null)[]]>(),
});

/** All tokens, or the one with this hash. */
export async function readTokens(store: Store, hash?: string): Promise<Token[]> {
  const [tokens, uses] = await store.run(readTokensScript, { hash });
  return tokens.flatMap((json, index) =>
    json
      ? { ...(JSON.parse(json) as Token), lastUsedAt: uses[index] ? toIso(Number(uses[index])) : undefined }
      : [],
  );
}

export const noteUseScript = new Script({
  module: 'access.note-use',
  access: 'upkeep',
  input: z.object({ hash: z.string() }),
  output: returns(),
});
