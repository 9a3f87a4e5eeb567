import { hash } from 'node:crypto';
import { parseDuration } from '../model/duration.ts';

/** How long this schedule's starts are delayed. The delay is less than `jitter`, and the same on every instance. */
export function jitterOf({ name, jitter }: { name: string; jitter?: string }): number {
  return jitter ? Number.parseInt(hash('sha256', name).slice(0, 12), 16) % parseDuration(jitter) : 0;
}
