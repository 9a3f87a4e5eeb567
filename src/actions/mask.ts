export const MASK = '***';

/** Hides each secret, as it is and as a receiver might echo it in a URL or in JSON. */
export function mask(text: string, secrets: string[]): string {
  return spellings(secrets).reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

/** Like `mask`, but also drops any partial secret at the edge where the text was cut. */
export function maskCutEdge(text: string, secrets: string[], edge: 'start' | 'end'): string {
  // A cut through a character leaves replacement characters.
  const masked = mask(text, secrets).replace(edge === 'end' ? /\uFFFD$/ : /^\uFFFD{1,3}/, '');
  let longest = 0;
  for (const secret of spellings(secrets)) {
    for (let length = Math.min(secret.length - 1, masked.length); length > longest; length--) {
      if (
        edge === 'end' ? masked.endsWith(secret.slice(0, length)) : masked.startsWith(secret.slice(-length))
      ) {
        longest = length;
      }
    }
  }
  return edge === 'end' ? masked.slice(0, masked.length - longest) : masked.slice(longest);
}

/** Each form that the secrets may take. Longest first, so that a secret which contains another is hidden whole. */
function spellings(secrets: string[]): string[] {
  const all = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(Buffer.from(secret).toString()),
  ]);
  return [...new Set(all)].filter(Boolean).toSorted((a, b) => b.length - a.length);
}
