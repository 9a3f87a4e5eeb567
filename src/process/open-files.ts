import { existsSync, readFileSync } from 'node:fs';

const LIMITS_FILE = '/proc/self/limits';

/** How many files this process may have open, where the system tells. */
export function openFileLimit(): number {
  const limits = existsSync(LIMITS_FILE) ? readFileSync(LIMITS_FILE, 'utf8') : '';
  return Number(/^Max open files +(\d+)/m.exec(limits)?.[1] ?? Infinity);
}
