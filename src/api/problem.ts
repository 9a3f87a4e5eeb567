import { STATUS_CODES } from 'node:http';
import type { Refusal, RefusalKind } from '../model/refusal.ts';

export const STATUS_OF: Record<RefusalKind, number> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  precondition: 412,
  too_large: 413,
  unavailable: 503,
};

const MOST_ERRORS = 1000;

/** An RFC 9457 problem. */
export function problem(status: number, detail: string, errors?: Refusal['errors']): Response {
  const body = { type: 'about:blank', title: STATUS_CODES[status], status, detail, errors };
  const challenge = status === 401 ? { 'www-authenticate': 'Bearer' } : undefined;
  return new Response(JSON.stringify(body), {
    status,
    headers: { 'content-type': 'application/problem+json', ...challenge },
  });
}

export function refusalProblem({ kind, message, errors }: Refusal): Response {
  return problem(STATUS_OF[kind], message, errors.length > 0 ? errors.slice(0, MOST_ERRORS) : undefined);
}
