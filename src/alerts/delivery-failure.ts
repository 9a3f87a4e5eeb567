export interface DeliveryFailure {
  error: string;
  /** How long the receiver asked to be left alone, in milliseconds. */
  retryAfter?: number;
  /** The recipients that the mail server refused, if it accepted the others. */
  refused?: string[];
}
