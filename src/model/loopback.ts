/** `host` is an IP address, or a URL's host name. */
export function isLoopback(host: string): boolean {
  return /^(127(\.\d+){3}|localhost|::1|\[::1\])$/i.test(host);
}
