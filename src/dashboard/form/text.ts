import { parseDocument, stringify } from 'yaml';
import { parseHeaderLines } from '../../actions/http/header-line.ts';
import { messageOf, Refusal } from '../../model/refusal.ts';
import { flawIn } from '../../model/yaml.ts';
import { dateIn, formatIn, parseInstant } from '../../timing/instant.ts';
import { zoneNamed } from '../../timing/zone.ts';

/** How a field's value is shown in an input, and read back. `read` may throw a refusal. */
export interface Notation {
  show(value: never, timezone: string): string;
  read(text: string): unknown;
  /** Whether an input has several lines. */
  lines?: boolean;
  /** Whether the input can hold `value`. Needed if `read` gives back an equivalent value, but not an identical one. */
  standsFor?(value: unknown): boolean;
}

export function wordsIn(text = ''): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

const linesIn = (text: string): string[] => text.split('\n').filter((line) => line.trim());
const joined = (value: unknown): string => [value].flat().join(' ');
const oneOrList = (items: unknown[]): unknown => (items.length > 1 ? items : items[0]);
const asNumber = (text: string): unknown => (/^[-+]?\d+$/.test(text) ? Number(text) : text);
const isFilled = (value: unknown): boolean => joined(value) !== '';
const isText = (value: unknown): boolean => typeof value === 'string';

export const line: Notation = { show: String, read: (text) => text.trim() };
/** Keeps leading and trailing spaces, which matter in a password. */
export const exact: Notation = { show: String, read: (text) => text };
export const paragraph: Notation = { ...exact, lines: true };
export const number: Notation = { show: String, read: (text) => asNumber(text.trim()) };
export const yesOrNo: Notation = { show: (value) => (value ? 'yes' : 'no'), read: (text) => text === 'yes' };
export const words: Notation = { show: joined, read: wordsIn };
export const names: Notation = {
  show: joined,
  read: (text) => oneOrList(wordsIn(text)),
  standsFor: isFilled,
};
export const numbers: Notation = { ...names, read: (text) => oneOrList(wordsIn(text).map(asNumber)) };

export const headers: Notation = {
  show: (value: object) =>
    Object.entries(value)
      .map((header) => header.join(': '))
      .join('\n'),
  read: (text) => parseHeaderLines(linesIn(text)),
  lines: true,
};

export const variables: Notation = {
  show: (value: object) =>
    Object.entries(value)
      .map((variable) => variable.join('='))
      .join('\n'),
  read(text) {
    const pairs = linesIn(text).map(
      (each) => /^\s*([^=\s]+)=(.*)$/s.exec(each)?.slice(1) as [string, string] | undefined,
    );
    if (pairs.includes(undefined)) throw new Refusal('invalid', 'each line must look like NAME=value');
    const twice = pairs.find((pair, index) => pairs.findIndex((other) => other![0] === pair![0]) < index);
    if (twice) throw new Refusal('invalid', `${twice[0]} is given twice`);
    return Object.fromEntries(pairs as [string, string][]);
  },
  lines: true,
};

export const yaml: Notation = {
  show: (value) => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }),
  read: (text) => readYaml(text, 'core'),
  lines: true,
};

/** Read by the YAML parser, which refuses a repeated key. `JSON.parse` would silently keep only the last. */
export const json: Notation = {
  show: (value) => JSON.stringify(value, null, 2),
  read: (text) => readYaml(text, 'json'),
  lines: true,
};

/** Shows an instant in the schedule's zone, so that changing the zone keeps the time of day. UTC if ambiguous. */
export function localInstant(edge?: 'end'): Notation {
  const show = (instant: string, timezone: string): string => {
    const at = Date.parse(instant);
    const [zone, date] = [zoneNamed(timezone), dateIn(timezone, at)];
    if (edge && parseInstant(date, timezone, edge) === at) return date;
    const isPlain = at % 1000 === 0 && zone.instantsOf(zone.wallAt(at)).length === 1;
    return isPlain ? formatIn(timezone, at).slice(4) : instant;
  };
  return { ...line, show, standsFor: isText };
}

function readYaml(text: string, schema: 'core' | 'json'): unknown {
  try {
    const document = parseDocument(text, { schema });
    const flaw = flawIn(document);
    if (flaw) throw new Error(flaw.message);
    return document.toJS();
  } catch (error) {
    const cause = messageOf(error).split(/:?\n/)[0]!;
    throw new Refusal('invalid', schema === 'json' ? `is not valid JSON: ${cause}` : cause);
  }
}
