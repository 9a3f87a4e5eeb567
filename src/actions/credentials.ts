import { MASK } from './mask.ts';
import { hasPlaceholder } from './placeholders.ts';

/** Names that usually label a credential, in a header, variable, option, query or JSON field. */
const LABEL =
  /pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|private)?[_-]?key|auth(?:orization)?|cookie|credentials?|signature|sig|seed|dsn/
    .source;
const SENSITIVE_NAME = new RegExp(`^(?!clientAuth$).*(?:${LABEL})(?![a-z])`, 'i');

/** In a command, `$NAME` is a shell variable and not a credential. In other fields, a password may start with "$". */
const VARIABLE = /^\$[({\w]/;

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
  /\/bot(\d{1,20}:[\w-]+)/g,
  /\b(?:hc-ping\.com|ping|hooks?|webhooks?)\/([\da-f]{8}-[\da-f-]{27})/gi,
  /[?&]code=([^\s"'&]{16,})/g,
].map((pattern) => new RegExp(pattern, `${pattern.flags}d`));

/** The literal credentials in an action, found by their labels and shapes. Placeholders do not count. */
export function credentialsIn(value: unknown, label = ''): string[] {
  if (typeof value === 'string') return spansIn(value, label).map((span) => value.slice(...span));
  return entriesOf(value).flatMap(([, item, itemLabel]) => credentialsIn(item, itemLabel));
}

/** The same value with its literal credentials hidden. */
export function hideCredentials<Value>(value: Value, label = ''): Value {
  if (typeof value === 'string') return hide(value, spansIn(value, label)) as Value;
  if (typeof value !== 'object' || value === null) return value;
  const entries = entriesOf(value).map(
    ([key, item, itemLabel]) => [key, hideCredentials(item, itemLabel)] as const,
  );
  return (Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries)) as Value;
}

type Span = [start: number, end: number];

function spansIn(text: string, label: string): Span[] {
  const spans = IN_TEXT.flatMap((pattern) =>
    [...text.matchAll(pattern)].map(({ indices }) => indices!.slice(1).find(Boolean)!),
  );
  if (SENSITIVE_NAME.test(label)) spans.push([/^(bearer|basic) /i.exec(text)?.[0].length ?? 0, text.length]);
  return spans.filter((span) => {
    const found = text.slice(...span);
    return (
      found &&
      !hasPlaceholder(found) &&
      !found.startsWith('{{') &&
      !(label === 'command' && VARIABLE.test(found))
    );
  });
}

function hide(text: string, spans: Span[]): string {
  let [hidden, done] = ['', 0];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start >= done) hidden += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return hidden + text.slice(done);
}

/** In a list of arguments, an option such as `--password` labels the item after it. */
function entriesOf(value: unknown): [key: string, item: unknown, label: string][] {
  if (typeof value !== 'object' || value === null) return [];
  if (!Array.isArray(value)) return Object.entries(value).map(([key, item]) => [key, item, key]);
  const mysql = value.some((item) => /(^|\/)(mysql|mariadb)[\w-]*$/.test(String(item)));
  return value.map((item: unknown, index) => {
    const [option, text] = [String(value[index - 1]), String(item)];
    const password = (/^(-u|--user)$/.test(option) && text.includes(':')) || (mysql && text.startsWith('-p'));
    if (password) return [String(index), item, 'password'];
    return [String(index), item, option === '-c' ? 'command' : /^--[\w-]+$/.test(option) ? option : ''];
  });
}
