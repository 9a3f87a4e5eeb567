/** Will the next occurrence probably do better? */
export const CLASSES = ['transient', 'permanent', 'unknown'] as const;
export type FailureClass = (typeof CLASSES)[number];

/** Is it safe to run by hand? The effect is `none` only if cronce can prove that nothing happened. */
export const EFFECTS = ['none', 'possible'] as const;
export type Effect = (typeof EFFECTS)[number];

export interface Failure {
  class: FailureClass;
  code: string;
  effect: Effect;
  reason: string;
}

/** A failure of an occurrence whose action never started. */
export function notStarted(code: string, reason: string): Failure {
  return { class: 'transient', code, effect: 'none', reason };
}
