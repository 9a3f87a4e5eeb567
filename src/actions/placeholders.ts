import { toIso } from '../model/iso.ts';
import { dateIn } from '../timing/instant.ts';
import type { Secrets } from './secrets.ts';

export const PLACEHOLDER = /\{\{ *(scheduledFor|scheduledDate|secret\.\w[\w.-]*) *\}\}/g;

export function hasPlaceholder(text: string): boolean {
  return text.includes('{{') && text.search(PLACEHOLDER) >= 0;
}

/** The names of the secrets that any text in a value asks for. */
export function secretsIn(value: unknown): string[] {
  const names = Array.from(JSON.stringify(value ?? '').matchAll(PLACEHOLDER), ([, name]) => name!);
  return [...new Set(names)]
    .filter((name) => name.startsWith('secret.'))
    .map((name) => name.slice('secret.'.length));
}

/** Whether the text is exactly one secret placeholder. If so, only an admin has chosen its value. */
export function isWholeSecret(text: string): boolean {
  return secretsIn(text).length === 1 && text.replace(PLACEHOLDER, '\0') === '\0';
}

/** Finds text that looks like a mistyped placeholder, and so will not be filled in. */
export function nearPlaceholder(text: string): string | undefined {
  return /\{\{ *(schedul|secret)[\w.: -]{0,100}\}\}/i.exec(text.replace(PLACEHOLDER, ''))?.[0];
}

/** Identifies an occurrence to its receivers. */
export interface Identity {
  id: string;
  /** The key that receivers deduplicate on: the occurrence's id, or the original's id if it stands in for another. */
  key: string;
  schedule: string;
  scheduledFor: number;
  timezone: string;
}

/** Shorter parts of a secret URL, such as the path "/api", are not masked, because that would hide ordinary words. */
const SHORTEST_SECRET_PART = 10;

type Encode = (value: string, position: number) => string;

/** Fills in one occurrence's placeholders, and remembers which secrets it gave out. */
export class Filler {
  /** The values to mask in the output and in the failure's reason. */
  readonly secrets: string[] = [];
  readonly #identity: Identity;
  readonly #source: Secrets;

  constructor(identity: Identity, source: Secrets) {
    this.#identity = identity;
    this.#source = source;
  }

  text(template: string, encode?: Encode): string {
    if (!template.includes('{{')) return template;
    return template.replace(PLACEHOLDER, (_, name: string, position: number) => {
      const value = this.#value(name);
      return encode ? encode(value, position) : value;
    });
  }

  /** A placeholder at the very start supplies the URL's beginning as it is. Any other value is URL-encoded. */
  url(template: string): string {
    return this.text(template, (value, position) => {
      if (position > 0) return encodeURIComponent(value);
      this.hidePartsOf(value);
      return value;
    });
  }

  /** A receiver may echo a part of a secret URL, as in "Cannot POST /path". */
  hidePartsOf(url: string): void {
    const { pathname = '', search = '', password = '' } = URL.parse(url) ?? {};
    this.secrets.push(...[pathname, search, password].filter(({ length }) => length >= SHORTEST_SECRET_PART));
  }

  body(template: string, contentType = ''): string {
    return this.text(template, encoderFor(contentType, template));
  }

  /** Fills the strings of a JSON value. */
  json<Value>(value: Value): Value {
    if (typeof value === 'string') return this.text(value) as Value;
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item: unknown) => this.json(item)) as Value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.json(item)])) as Value;
  }

  #value(name: string): string {
    const { scheduledFor, timezone } = this.#identity;
    if (name === 'scheduledFor') return toIso(scheduledFor);
    if (name === 'scheduledDate') return dateIn(timezone, scheduledFor);
    const secret = this.#source.get(name.slice('secret.'.length));
    this.secrets.push(secret);
    return secret;
  }
}

function encoderFor(contentType: string, body: string): (value: string) => string {
  if (/x-www-form-urlencoded/i.test(contentType)) return encodeURIComponent;
  if (/[/+](xml|html)/i.test(contentType))
    return (value) => value.replace(/[<>&"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  // JSON is often written as a body with no type.
  if (/[/+]json/i.test(contentType) || /^\s*(\{\s*"|\[)/.test(body))
    return (value) => JSON.stringify(value).slice(1, -1);
  return (value) => value;
}
