import { inspect } from 'node:util';

export interface FieldError {
  /** A path such as `schedules[2].action.url`. */
  field: string;
  message: string;
}

export type RefusalKind =
  | 'invalid'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'precondition'
  | 'too_large'
  | 'unavailable';

/** An expected "no". Its message is written for the person who asked, and is shown without a stack. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly kind: RefusalKind;
  readonly errors: FieldError[];

  constructor(kind: RefusalKind, message: string, errors: FieldError[] = []) {
    super(message);
    this.kind = kind;
    this.errors = errors;
  }
}

const ERRORS_IN_MESSAGE = 5;

export function refuseFields(errors: FieldError[], kind: RefusalKind = 'invalid'): Refusal {
  const lines = errors.slice(0, ERRORS_IN_MESSAGE).map(describeFieldError);
  if (errors.length > lines.length) lines.push(`and ${errors.length - lines.length} more`);
  return new Refusal(kind, lines.join('; '), errors);
}

export function describeFieldError({ field, message }: FieldError): string {
  return field ? `${field}: ${message}` : message;
}

export function messageOf(error: unknown): string {
  return error instanceof Error
    ? error.message || (codeOf(error) ?? error.name)
    : typeof error === 'string'
      ? error
      : inspect(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Names the field in whatever refusal `read` throws. */
export function inField<Value>(field: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof Refusal ? refuseFields([{ field, message: error.message }]) : error;
  }
}

/** For `catch`: turns "there is no such thing" into undefined, and throws any other error again. */
export function unlessAbsent(error: unknown): undefined {
  if (error instanceof Refusal && error.kind === 'not_found') return undefined;
  throw error;
}
