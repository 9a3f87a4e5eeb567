import type { Ending } from './occurrence.ts';

/**
 * How an ending bears on its schedule's health. A `mild` one degrades it, and makes it unhealthy only
 * when it is the third in a row or the next occurrence is over an hour away.
 */
export type Bearing = 'good' | 'none' | 'mild' | 'bad';

export function bearingOf({ outcome, failure }: Ending): Bearing {
  if (!failure) return 'good';
  if (outcome === 'skipped') return failure.code === 'overlap' ? 'mild' : 'none';
  if (outcome === 'cancelled' && failure.code !== 'shutdown') return 'none';
  const harmless = outcome !== 'missed' && failure.class === 'transient' && failure.effect === 'none';
  return harmless ? 'mild' : 'bad';
}
