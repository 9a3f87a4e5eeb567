import { LRUCache } from 'lru-cache';
import * as client from 'openid-client';
import { HOUR } from '../../model/duration.ts';
import { messageOf, Refusal } from '../../model/refusal.ts';
import { groupsIn, type Person, personIn } from './groups.ts';
import type { OidcSettings } from './settings.ts';

const TIMEOUT_SECONDS = 10;

/** What a browser keeps while it is at the provider. It ties the provider's answer to that browser. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
}

/** An OpenID Connect provider, used by the code flow with PKCE. None of its tokens is kept. */
export class Provider {
  readonly #settings: OidcSettings;
  // Looked up at the first sign-in, so that a provider that is down cannot keep schedules from firing.
  readonly #configurations = new LRUCache<string, client.Configuration>({
    max: 1,
    ttl: HOUR,
    fetchMethod: (): Promise<client.Configuration> => this.#discover(),
  });

  constructor(settings: OidcSettings) {
    this.#settings = settings;
  }

  /** Returns where to send the browser. */
  async begin(callbackUrl: string): Promise<{ url: string; attempt: Attempt }> {
    const configuration = await this.#configuration();
    const attempt = {
      state: client.randomState(),
      nonce: client.randomNonce(),
      verifier: client.randomPKCECodeVerifier(),
    };
    const offersGroups = configuration.serverMetadata().scopes_supported?.includes('groups');
    const { href } = client.buildAuthorizationUrl(configuration, {
      redirect_uri: callbackUrl,
      scope: this.#settings.scope ?? `openid email profile${offersGroups ? ' groups' : ''}`,
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
    });
    return { url: href, attempt };
  }

  /** `answer` is the callback URL with the query that the provider added. */
  async finish(answer: URL, attempt: Attempt): Promise<Person> {
    const configuration = await this.#configuration();
    try {
      const tokens = await client.authorizationCodeGrant(configuration, answer, {
        expectedState: attempt.state,
        expectedNonce: attempt.nonce,
        pkceCodeVerifier: attempt.verifier,
      });
      const claims = tokens.claims()!;
      // Many providers keep an ID token small, and give the rest only when asked.
      const isComplete = claims.email && groupsIn(claims, this.#settings.groupsClaim).length > 0;
      const more =
        isComplete || !configuration.serverMetadata().userinfo_endpoint
          ? {}
          : await client.fetchUserInfo(configuration, tokens.access_token, claims.sub);
      const person = personIn({ ...more, ...claims }, this.#settings);
      // An ID token may have an empty list where userinfo has the groups.
      return person.groups.length > 0 ? person : { ...person, groups: personIn(more, this.#settings).groups };
    } catch (error) {
      throw new Refusal('unauthorized', `the provider did not sign you in: ${causeOf(error)}`);
    }
  }

  #configuration(): Promise<client.Configuration> {
    const { issuer } = this.#settings;
    return this.#configurations.forceFetch(issuer).catch((error: unknown) => {
      throw new Refusal('unavailable', `the provider at ${issuer} cannot be used: ${causeOf(error)}`);
    });
  }

  #discover(): Promise<client.Configuration> {
    const { issuer, clientId, clientSecret } = this.#settings;
    // Basic is the default of OpenID Connect, and the one method that every provider must take.
    const authentication = clientSecret ? client.ClientSecretBasic(clientSecret) : client.None();
    return client.discovery(new URL(issuer), clientId, undefined, authentication, {
      timeout: TIMEOUT_SECONDS,
      // The settings allow plain HTTP only for an issuer on loopback.
      execute: issuer.startsWith('http:') ? [client.allowInsecureRequests] : [],
    });
  }
}

/** openid-client's own message is vague, so this adds the provider's error and the cause, which say what to fix. */
function causeOf(error: unknown): string {
  const { error: code, error_description: description, cause } = error as Record<string, unknown>;
  const details = [code, description, cause instanceof Error && messageOf(cause)];
  return [messageOf(error), ...details.filter((detail) => typeof detail === 'string')].join('; ');
}
