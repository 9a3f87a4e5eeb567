import { timingSafeEqual } from 'node:crypto';
import { type Caller, ROOT } from '../model/access.ts';
import { Refusal } from '../model/refusal.ts';
import { digest } from '../model/token-secret.ts';
import type { Tokens } from '../scheduler/control/tokens.ts';

/** Tells who holds a token, or refuses it. With `withoutStore` it also answers while Redis is away. */
export type Authenticator = (tokenHash: string, withoutStore?: boolean) => Promise<Caller>;

/** Accepts the instance's own token and named tokens. It compares only digests, so its timing reveals no token. */
export function createAuthenticator(tokens: Tokens, rootToken = '', noCommands?: string): Authenticator {
  if (!/^[\x21-\x7e]+$/.test(rootToken))
    throw new Refusal('invalid', 'the token must be printable ASCII with no spaces');
  const root = Buffer.from(digest(rootToken));
  return async (tokenHash, withoutStore = false) => ({
    ...(timingSafeEqual(Buffer.from(tokenHash), root)
      ? ROOT
      : await tokens.holderOf(tokenHash, withoutStore)),
    noCommands,
  });
}
