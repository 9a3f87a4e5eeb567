import { SECOND } from '../model/duration.ts';
import type { Failure } from '../model/failure.ts';
import { codeOf, messageOf } from '../model/refusal.ts';
import { ActionError } from './action-error.ts';

/** How long each of a host's addresses has to connect. With Node's default, 250 ms, a stall drops a good one. */
export const ADDRESS_PATIENCE = 3 * SECOND;

const TLS_CODE =
  /CERT|TLS|SSL|CRL|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^PATH_LENGTH|^HOSTNAME_MISMATCH$|^EPROTO$/;

/** Classifies an error from before anything was sent to `host`. */
export function connectFailure(error: unknown, host: string): Failure {
  if (error instanceof ActionError) return error.failure;
  const code = codeOf(error) ?? '';
  if (code === 'ENOTFOUND')
    return { class: 'permanent', code: 'unknown_host', effect: 'none', reason: `no such host: ${host}` };
  if (TLS_CODE.test(code)) {
    const cause = (error as { reason?: string }).reason ?? messageOf(error);
    return { class: 'permanent', code: 'tls', effect: 'none', reason: `TLS with ${host} failed: ${cause}` };
  }
  if (code.includes('TIMEOUT') || code === 'ETIMEDOUT') {
    return { class: 'transient', code: 'timeout', effect: 'none', reason: `connecting to ${host} timed out` };
  }
  const reason =
    code === 'ECONNREFUSED'
      ? `${host} refused the connection`
      : `${host} could not be reached: ${messageOf(error)}`;
  return { class: 'transient', code: 'unavailable', effect: 'none', reason };
}

/** The connection broke after sending and before an answer. */
export function disconnected(reason: string): Failure {
  return { class: 'transient', code: 'disconnected', effect: 'possible', reason };
}
