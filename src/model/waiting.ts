export const WAIT_TYPES = ['limit', 'after', 'overlap', 'target'] as const;

/** What an occurrence waits for: a full limit, a schedule that has yet to succeed or end, or a target's slower pace. */
export interface Gate {
  type: (typeof WAIT_TYPES)[number];
  name: string;
}

/** An occurrence that is due and cannot start yet. It has not been claimed. */
export interface Waiting {
  id: string;
  schedule: string;
  scheduledFor: string;
  since: string;
  /** When its window closes, and it is missed. */
  until: string;
  for: Gate[];
}

const IN_WORDS: Record<Gate['type'], (name: string) => string> = {
  limit: (name) => `a place in the limit "${name}"`,
  after: (name) => `"${name}" to succeed`,
  overlap: () => 'the last occurrence to end',
  target: (name) => `its turn at ${name}, which has asked for a slower pace`,
};

/** Completes "It waits for …". */
export function waitsFor(waiting: Pick<Waiting, 'for'>): string {
  return waiting.for.map(({ type, name }) => IN_WORDS[type](name)).join(' and ');
}
