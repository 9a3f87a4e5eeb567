import { type Document, isCollection, isNode, isPair, isScalar, type Node, type Scalar, visit } from 'yaml';

/** Fields that take any JSON, so that no schema can say whether a number or text is meant. */
const UNTYPED = new Set<unknown>(['json', 'data', 'params']);
/** Fields whose own keys are the user's, and whose values are text. */
const TEXTS = new Set<unknown>(['env', 'headers']);

export interface Flaw {
  offset: number;
  message: string;
}

/** The first thing in a document that cannot be read, or that would be read as other than it was surely meant. */
export function flawIn(document: Document): Flaw | undefined {
  // A warning is of a tag such as !secret, which would be dropped in silence.
  const [error] = [...document.errors, ...document.warnings];
  if (error) return { offset: error.pos[0], message: error.message };

  // What is ambiguous only in a payload may be written under an anchor, and get there through an alias.
  const anchored = new Map<string, Flaw>();
  let found: Flaw | undefined;
  const meet = (flaw: Flaw | undefined, path: readonly unknown[]): void => {
    if (!flaw) return;
    for (const node of path)
      if (isNode(node) && 'anchor' in node && node.anchor) anchored.set(node.anchor, flaw);
    if (UNTYPED.has(path.map(keyOf).find((key) => UNTYPED.has(key) || TEXTS.has(key)))) found ??= flaw;
  };
  visit(document, {
    Value(place, node, path) {
      if (node.anchor) anchored.delete(node.anchor);
      found ??= at(node, place === 'key' ? misreadKey(node) : misreadValue(node, keyOf(path.at(-1))));
      if (isScalar(node) && place !== 'key') meet(at(node, ambiguity(node)), [...path, node]);
    },
    Alias: (_, alias, path) => meet(anchored.get(alias.source), path),
  });
  return found;
}

function at(node: Node, message: string | undefined): Flaw | undefined {
  return message === undefined ? undefined : { offset: node.range![0], message };
}

function keyOf(pair: unknown): unknown {
  return isPair(pair) && isScalar(pair.key) ? pair.key.value : undefined;
}

function misreadKey(key: Node): string | undefined {
  return isCollection(key)
    ? 'YAML reads "{{" as fields inside fields; add quotes, as in "{{scheduledDate}}"'
    : undefined;
}

function misreadValue(node: Node, key: unknown): string | undefined {
  if (!isScalar(node)) return undefined;
  if (node.tag === '!') return 'YAML drops a "!" at the start of a value; put quotes around the whole value';
  if (node.type !== 'PLAIN') return undefined;
  if (/^\w+:\u00a0/.test(node.source!))
    return 'a no-break space after the colon makes this field mere text; type a plain space';
  if (!node.comment) return undefined;
  const unpaired = node.source!.replace(
    key === 'command' ? /\\.|"(\\.|[^"\\])*"|'[^']*'/g : /'|"[^"]*"/g,
    '',
  );
  return /["']/.test(unpaired)
    ? 'YAML takes " #" for a comment, even between quotes inside a value; put quotes around the whole value'
    : undefined;
}

/** Such as an account 00123, a telephone +4412 or a colour #f00. */
function ambiguity({ value, source, comment }: Scalar): string | undefined {
  if (typeof value === 'number' && /^(\+|-?0[\dxo])/.test(source!))
    return `${source} would be sent as the number ${value}; write "${source}" for text, or ${value} for the number`;
  if (source === '' && value === null && /^\S/.test(comment ?? ''))
    return `YAML takes #${comment} for a comment, so null would be sent; add quotes, or write null`;
  return undefined;
}
