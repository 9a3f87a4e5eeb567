import { type Document, isNode, isPair, isScalar, type Scalar, visit } from 'yaml';

/** Fields that take any JSON, so that no schema can say whether a number or text is meant. */
const UNTYPED = new Set<unknown>(['json', 'data', 'params']);
/** Fields whose own keys are the user's, and whose values are text. */
const TEXTS = new Set<unknown>(['env', 'headers']);

export interface Flaw {
  offset: number;
  message: string;
}

/** The first thing in a document that cannot be read, or that would be read as other than it was written. */
export function flawIn(document: Document): Flaw | undefined {
  // A warning is of a tag such as !secret, which would be dropped in silence.
  const [error] = [...document.errors, ...document.warnings];
  if (error) return { offset: error.pos[0], message: error.message };
  const padded = findPaddedNumber(document);
  if (!padded) return undefined;
  const { source, value } = padded;
  return {
    offset: padded.range![0],
    message: `${source} would be sent as the number ${String(value)}; write "${source}" for text, or ${String(value)} for the number`,
  };
}

/** Such as an account number, 00123. */
function findPaddedNumber(document: Document): Scalar | undefined {
  const byAnchor = new Map<string, Scalar>();
  let found: Scalar | undefined;
  const meet = (padded: Scalar | undefined, path: readonly unknown[]): symbol | undefined => {
    if (!padded) return undefined;
    for (const node of path)
      if (isNode(node) && 'anchor' in node && node.anchor) byAnchor.set(node.anchor, padded);
    const keys = path.map((node) => (isPair(node) && isScalar(node.key) ? node.key.value : undefined));
    if (!UNTYPED.has(keys.find((key) => UNTYPED.has(key) || TEXTS.has(key)))) return undefined;
    found = padded;
    return visit.BREAK;
  };
  visit(document, {
    Value(_, node, path) {
      if (node.anchor) byAnchor.delete(node.anchor);
      const padded = isScalar(node) && typeof node.value === 'number' && /^[-+]?0\d/.test(node.source!);
      return padded ? meet(node, [...path, node]) : undefined;
    },
    Alias: (_, alias, path) => meet(byAnchor.get(alias.source), path),
  });
  return found;
}
