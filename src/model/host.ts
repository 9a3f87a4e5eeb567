/** A URL writes an IPv6 address in brackets, which sockets and `isIP` do not take. */
export function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}
