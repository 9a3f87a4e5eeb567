import { readFileSync } from 'node:fs';

/** How many files this process may have open, where the system tells. */
export function openFileLimit(): number {
  if (process.platform !== 'linux') return Infinity;
  return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1] ?? Infinity);
}
