import { type Document, isCollection, isNode, isPair, isScalar, type Node, type Scalar, visit } from 'yaml';

/** Fields that take any JSON, so that no schema can say whether a number or text is meant. */
const UNTYPED = new Set<unknown>(['json', 'data', 'params']);
/** Fields whose keys the user chooses, and whose values are always text. */
const TEXTS = new Set<unknown>(['env', 'headers']);

export interface Flaw {
  offset: number;
  message: string;
}

/** Finds a document's first syntax error, or the first value that YAML would silently change, such as `00123`. */
export function flawIn(document: Document): Flaw | undefined {
  // Warnings count too. They report unknown tags such as !secret, which YAML would silently drop.
  const [error] = [...document.errors, ...document.warnings];
  if (error) return { offset: error.pos[0], message: error.message };

  // An ambiguous value is a flaw only inside an untyped field. An alias may carry it there, so anchors remember theirs.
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
    return 'a no-break space after the colon makes YAML read this field as plain text; type a plain space';
  if (!node.comment) return undefined;
  const unpaired = node.source!.replace(
    key === 'command' ? /\\.|"(\\.|[^"\\])*"|'[^']*'/g : /'|"[^"]*"/g,
    '',
  );
  return /["']/.test(unpaired)
    ? 'YAML takes " #" for a comment, even between quotes inside a value; put quotes around the whole value'
    : undefined;
}

/** Explains a value that YAML would not read as text, such as the account 00123, the phone +4412 or the colour #f00. */
function ambiguity({ value, source, comment }: Scalar): string | undefined {
  if (typeof value === 'number' && /^(\+|-?0[\dxo])/.test(source!))
    return `${source} would be sent as the number ${value}; write "${source}" for text, or ${value} for the number`;
  if (source === '' && value === null && /^\S/.test(comment ?? ''))
    return `YAML takes #${comment} for a comment, so null would be sent; add quotes, or write null`;
  return undefined;
}
