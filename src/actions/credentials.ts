import { MASK } from './mask.ts';
import { hasPlaceholder } from './placeholders.ts';

/** Names that usually label a credential, in a header, variable, option, query or JSON field. */
const LABEL =
  /pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|private)?[_-]?key|auth(?:orization)?|cookie|credentials?|signature|sig|seed|dsn/
    .source;
const SENSITIVE_NAME = new RegExp(`^(?!clientAuth$).*(?:${LABEL})(?![a-z])`, 'i');

/** Each captures a credential written into other text. */
const IN_TEXT = [
  /:\/\/[^\s:/@]{0,200}:([^\s/]{1,500})@/g,
  /:\/\/([^\s:/@]{1,500})@/g,
  /\b(?:bearer|basic) +([\w.~+/=-]{6,})/gi,
  new RegExp(
    `(?:${LABEL})["']?(?: {0,3}[=:] {0,3}| +(?='))(?!bearer |basic )(?:"([^"]+)"|'([^']+)'|([^\\s"'&;,]+))`,
    'gi',
  ),
  new RegExp(`--[a-z-]{0,30}(?:${LABEL}) +["']?([^\\s"'-][^\\s"']*)`, 'gi'),
  /(?:^|\s)(?:-u|--user) +["']?[^\s:]{1,200}:([^\s"']+)/g,
  /\b(?:mysql|mariadb)[\w-]{0,20} [^|;&]{0,500}?(?<= )-p["']?([^\s"']+)/g,
  // Webhook URLs carry their secret as a long run of letters and digits in the path.
  /\/(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Za-z])([A-Za-z\d][\w-]{0,200}?[A-Za-z\d]{20}[\w-]*)/g,
];

/** The literal credentials in an action, found by their labels and shapes. Placeholders are none. */
export function credentialsIn(value: unknown, label = ''): string[] {
  if (typeof value === 'string') {
    const found = IN_TEXT.flatMap((pattern) =>
      [...value.matchAll(pattern)].map((match) => match.slice(1).find(Boolean)!),
    );
    if (SENSITIVE_NAME.test(label) && found.length === 0) found.push(value);
    return found.filter(
      (credential) => credential && !hasPlaceholder(credential) && !/^(\$|\{\{)/.test(credential),
    );
  }
  return entriesOf(value).flatMap(([, item, itemLabel]) => credentialsIn(item, itemLabel));
}

/** The same value with its literal credentials hidden. */
export function hideCredentials<Value>(value: Value, label = ''): Value {
  if (typeof value === 'string') {
    return credentialsIn(value, label).reduce<string>(
      (text, credential) => text.replaceAll(credential, MASK),
      value,
    ) as Value;
  }
  if (typeof value !== 'object' || value === null) return value;
  const entries = entriesOf(value).map(
    ([key, item, itemLabel]) => [key, hideCredentials(item, itemLabel)] as const,
  );
  return (Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)) as Value;
}

/** In a list of arguments, an option such as `--password` labels the item after it. */
function entriesOf(value: unknown): [key: string, item: unknown, label: string][] {
  if (typeof value !== 'object' || value === null) return [];
  if (!Array.isArray(value)) return Object.entries(value).map(([key, item]) => [key, item, key]);
  return value.map((item: unknown, index) => {
    const option = String(value[index - 1]);
    if (option === '-u' || option === '--user')
      return [String(index), item, String(item).includes(':') ? 'password' : ''];
    return [String(index), item, /^--[\w-]+$/.test(option) ? option : ''];
  });
}
