/** Reads "Name: value", as people type a header. */
export function parseHeaderLine(line: string): [name: string, value: string] | undefined {
  const [, name, value] = /^([^:]+):(.*)$/s.exec(line) ?? [];
  return name === undefined ? undefined : [name.trim(), value!.trim()];
}
