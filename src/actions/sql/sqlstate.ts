import type { DatabaseError } from 'pg';
import type { Effect, Failure, FailureClass } from '../../model/failure.ts';
import type { Ending } from '../../model/occurrence.ts';

export interface Failed extends Ending {
  failure: Failure;
}

/** By the start of the SQLSTATE; the first that fits counts. */
const ROWS: [starts: string[], code: string, FailureClass][] = [
  [['40001'], 'serialization', 'transient'],
  [['40P01'], 'deadlock', 'transient'],
  [['55P03', '55006'], 'lock', 'transient'],
  [['57014', '25P03', '25P04'], 'timeout', 'transient'],
  [['08P01'], 'syntax', 'permanent'],
  [['08', '40', '53', '57', '58', '25006', '72'], 'unavailable', 'transient'],
  [['23', '27', '44'], 'constraint', 'permanent'],
  [['22', '21'], 'bad_data', 'permanent'],
  [['28'], 'unauthorized', 'permanent'],
  [['42501'], 'forbidden', 'permanent'],
  [['42P01', '42703', '42704', '42883', '3D', '3F'], 'not_found', 'permanent'],
  [['42', '0A', '25', '2B', '2D', '54'], 'syntax', 'permanent'],
];

/** PgBouncer reports all its own errors as 08P01, so only their text tells them apart. */
const POOLER_ROWS: [message: RegExp, code: string, FailureClass][] = [
  [/authentication failed|no such user|login rejected/i, 'unauthorized', 'permanent'],
  [/no such database/, 'not_found', 'permanent'],
  [/SSL required/, 'tls', 'permanent'],
  [/not allowed|unsupported/, 'misconfigured', 'permanent'],
];

/** Errors about the work itself. PostgreSQL raises these before it writes a commit. */
const ROLLED_BACK = /^(2[1237]|4[24]|P0|40001|40P01|55P03|25006)/;

export function refusal(error: DatabaseError, effect: Effect): Failed {
  const sqlState = error.code!;
  const reason = `${error.message} (SQLSTATE ${sqlState})`;
  return { outcome: 'failed', failure: { ...classOf(error), effect, reason }, result: { sqlState } };
}

/** Whether an error proves a rollback. Others may follow a commit, from a stopping server or a cut-off pooler. */
export function provesRollback({ code = '' }: DatabaseError): boolean {
  return ROLLED_BACK.test(code);
}

function classOf({ code: sqlState = '', message, routine }: DatabaseError): Pick<Failure, 'code' | 'class'> {
  // PostgreSQL's own errors name the routine that raised them, so an error with no routine is from a pooler.
  if (sqlState === '08P01' && !routine) {
    const [, code = 'unavailable', failureClass = 'transient'] =
      POOLER_ROWS.find(([pattern]) => pattern.test(message)) ?? [];
    return { code, class: failureClass };
  }
  const [, code = 'sql_error', failureClass = 'unknown'] =
    ROWS.find(([starts]) => starts.some((start) => sqlState.startsWith(start))) ?? [];
  return { code, class: failureClass };
}
