import type { FailureClass } from '../../model/failure.ts';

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

export function classifySqlState(sqlState: string): { code: string; class: FailureClass } {
  const [, code = 'sql_error', failureClass = 'unknown'] =
    ROWS.find(([starts]) => starts.some((start) => sqlState.startsWith(start))) ?? [];
  return { code, class: failureClass };
}

/** After these, a statement that was committing may have done so: the server stopped, or broke, part way. */
export function leavesCommitInDoubt(sqlState: string): boolean {
  return /^(08(?!P01)|57|58|XX|40003)/.test(sqlState);
}
