import type { Statement } from './statements.ts';

const OUTSIDE_TRANSACTIONS =
  /^(VACUUM|CALL|CLUSTER|REINDEX|DISCARD ALL|ALTER SYSTEM|(CREATE|DROP|ALTER) (DATABASE|TABLESPACE|SUBSCRIPTION)|(CREATE (UNIQUE )?|DROP )INDEX CONCURRENTLY|ALTER TABLE .*DETACH .*CONCURRENTLY) /;
const TRANSACTION_CONTROL = /^(BEGIN|START TRANSACTION|COMMIT|END|ROLLBACK|ABORT|PREPARE TRANSACTION) /;
const COMMITS = /^(COMMIT|END|PREPARE TRANSACTION) /;
const CHANGES_NOTHING = /^(BEGIN|START TRANSACTION|SET|RESET|SHOW) /;
const ALL_OR_NOTHING = /^(COMMIT|END|SELECT|INSERT|UPDATE|DELETE|MERGE|WITH|TRUNCATE) /;

/** Whether the statement cannot run in a transaction, or may commit by itself. */
function commitsByItself({ text, words }: Statement): boolean {
  return (
    OUTSIDE_TRANSACTIONS.test(words) || (words.startsWith('DO ') && /\b(commit|rollback|call)\b/i.test(text))
  );
}

/** Whether the work is in the database for good once this statement has succeeded. */
export function commits({ words }: Statement, inTransaction: boolean): boolean {
  return inTransaction ? COMMITS.test(words) : !CHANGES_NOTHING.test(words);
}

/** Whether an error undoes the whole statement, even outside a transaction. Many other statements commit as they go. */
export function failsWhole({ words }: Statement): boolean {
  return ALL_OR_NOTHING.test(words);
}

/** Whether the statement's text shows an effect that a rollback cannot undo. */
export function reachesOutside({ text, words }: Statement): boolean {
  return /dblink/i.test(text) || /^COPY (.* )?(TO|PROGRAM) /.test(words);
}

/** Wraps a script in one transaction if it can run in one, so that any failure before the end has no effect. */
export function inOneTransaction(statements: Statement[]): Statement[] {
  if (statements.some((statement) => commitsByItself(statement) || TRANSACTION_CONTROL.test(statement.words)))
    return statements;
  const own = (word: string): Statement => ({ text: word, parameters: [], words: `${word} ` });
  return [own('BEGIN'), ...statements, own('COMMIT')];
}
