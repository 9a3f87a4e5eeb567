import { CLASSES, type Effect, type Failure, type FailureClass } from '../model/failure.ts';

export interface ActionErrorOptions extends ErrorOptions {
  class: FailureClass;
  /** `none` only if nothing can have taken effect. The default is `possible`. */
  effect?: Effect;
  code?: string;
}

/** An error that carries a failure's class, code and effect. Handlers throw it to classify their own failures. */
export class ActionError extends Error {
  override readonly name = 'ActionError';
  readonly failure: Failure;

  constructor(reason: string, options: ActionErrorOptions) {
    super(reason, options);
    // A handler in plain JavaScript can pass anything.
    this.failure = {
      class: CLASSES.includes(options.class) ? options.class : 'unknown',
      code: options.code ?? 'exception',
      effect: options.effect === 'none' ? 'none' : 'possible',
      reason,
    };
  }
}

export function misconfigured(reason: string): ActionError {
  return new ActionError(reason, { class: 'permanent', code: 'misconfigured', effect: 'none' });
}
