import type { Context } from 'hono';
import { deleteCookie, setCookie } from 'hono/cookie';
import type { CookieOptions } from 'hono/utils/cookie';
import type { Attempt, Provider } from '../../api/oidc/provider.ts';
import type { OidcSettings } from '../../api/oidc/settings.ts';
import type { Services } from '../../api/services.ts';
import { MINUTE } from '../../model/duration.ts';
import { Refusal } from '../../model/refusal.ts';
import { baseOf, publicOriginOf } from '../base.ts';
import { cookieOptions, goOn, keepSession } from './session.ts';

/** How long a person may take at the provider. */
const ATTEMPT_LIFETIME = 15 * MINUTE;
/** The longest `next` path to keep, since a cookie holds only 4 KB. */
const LONGEST_NEXT = 1000;

/** Sends a browser to the provider and back. A cookie holds the attempt, so any instance can finish it. */
export class ProviderFlow {
  readonly #services: Services;
  readonly #settings: OidcSettings;
  #loading: Promise<Provider> | undefined;

  constructor(services: Services, settings: OidcSettings) {
    this.#services = services;
    this.#settings = settings;
  }

  async begin(context: Context): Promise<Response> {
    const { url, attempt } = await (await this.#provider()).begin(this.#callbackUrl(context));
    const next = context.req.query('next') ?? '';
    const kept = new URLSearchParams({ ...attempt, next: next.length > LONGEST_NEXT ? '' : next });
    setCookie(context, cookieFor(attempt.state), kept.toString(), this.#cookieOptions(context));
    return context.redirect(url, 303);
  }

  async finish(context: Context): Promise<Response> {
    const [services, callbackUrl] = [this.#services, this.#callbackUrl(context)];
    const options = this.#cookieOptions(context);
    const kept = deleteCookie(context, cookieFor(context.req.query('state') ?? ''), options);
    if (!kept)
      throw new Refusal(
        'unauthorized',
        'that sign-in took too long, or began in another browser or at another address; try again',
      );
    const { next, ...attempt } = Object.fromEntries(new URLSearchParams(kept));
    const answer = new URL(new URL(context.req.url).search, callbackUrl);
    const person = await (await this.#provider()).finish(answer, attempt as unknown as Attempt);
    if (person.groups.length === 0) {
      const claim = this.#settings.groupsClaim;
      services.log.warn(`${person.name} was not signed in: no group in the claim "${claim}" has a role`);
      throw new Refusal(
        'forbidden',
        `${person.name} is in no group that has a role here; ask an admin for access`,
      );
    }
    keepSession(context, services, await services.passes.signIn({ person }), { secure: options.secure });
    services.log.info(`${person.name} signed in, with the groups ${person.groups.join(', ')}`);
    return goOn(context, services, next);
  }

  /** Most instances never sign anybody in, so the client library is loaded on first use. */
  #provider(): Promise<Provider> {
    return (this.#loading ??= import('../../api/oidc/provider.ts').then(
      ({ Provider }) => new Provider(this.#settings),
    ));
  }

  /** A forged Host header is harmless here, because the provider accepts only the URLs that are registered with it. */
  #callbackUrl(context: Context): string {
    return `${publicOriginOf(context, this.#services)}${baseOf(context, this.#services)}sign-in/callback`;
  }

  #cookieOptions(context: Context): CookieOptions {
    const usual = cookieOptions(context, this.#services, ATTEMPT_LIFETIME);
    return {
      ...usual,
      path: `${usual.path}sign-in/`,
      secure: this.#callbackUrl(context).startsWith('https:'),
    };
  }
}

/** Each attempt has its own cookie, so that two tabs can sign in at once. */
function cookieFor(state: string): string {
  return `cronce-attempt-${state.replace(/[^\w-]/g, '').slice(0, 12)}`;
}
