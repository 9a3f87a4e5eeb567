import pg from 'pg';
import type { Failure } from '../../model/failure.ts';
import type { Ending } from '../../model/occurrence.ts';
import { codeOf, messageOf } from '../../model/refusal.ts';
import { misconfigured } from '../action-error.ts';
import { connectFailure } from '../network.ts';
import type { Run } from '../run.ts';
import { stopped } from '../stop.ts';
import type { Candidate, ServerKind } from './address.ts';
import { Session } from './session.ts';
import { type Failed, refusal } from './sqlstate.ts';

const CONDITIONS: Record<Exclude<ServerKind, 'any'>, string> = {
  'read-write': `NOT pg_catalog.current_setting('transaction_read_only')::boolean`,
  'read-only': `pg_catalog.current_setting('transaction_read_only')::boolean`,
  primary: 'NOT pg_catalog.pg_is_in_recovery()',
  standby: 'pg_catalog.pg_is_in_recovery()',
};

/** Opens a session on the first suitable host. Trying the next is safe, as none of the action's SQL is sent here. */
export async function openSession(candidates: Candidate[], run: Run): Promise<Session | Ending> {
  const failures: Failed[] = [];
  for (const { urls, kind } of candidates) {
    for (const url of urls) {
      const session = newSession(url);
      session.output = run.output;
      const failed = await run.stop.until(connect(session, kind));
      if (!failed && !run.stop.cause) return session;
      await session.close();
      if (run.stop.cause) return stopped(run.stop.cause, 'none', `no connection to ${session.host} was made`);
      failures.push(failed!);
      // If the host is down, trying it with another TLS mode will not help.
      if (failed!.failure.class === 'transient') break;
    }
  }
  return summary(failures);
}

function newSession(url: string): Session {
  try {
    return new Session(url);
  } catch (error) {
    throw misconfigured(`the connection URL cannot be used: ${messageOf(error)}`);
  }
}

/** Resolves to the failure, if there is one. */
async function connect(session: Session, kind: ServerKind): Promise<Failed | undefined> {
  try {
    await session.connect();
    if (kind === 'any' || (await session.holds(CONDITIONS[kind]))) return undefined;
    const reason = `${session.host} is not a ${kind} server`;
    return {
      outcome: 'failed',
      failure: { class: 'transient', code: 'unavailable', effect: 'none', reason },
    };
  } catch (error) {
    if (error instanceof pg.DatabaseError) return refusal(error, 'none');
    return { outcome: 'failed', failure: failedToConnect(error, session.host) };
  }
}

/** Joins all the reasons. A transient failure decides the class. A TLS failure decides it only if there is no other. */
function summary(failures: Failed[]): Ending {
  const chief =
    failures.find(({ failure }) => failure.class === 'transient') ??
    failures.find(({ failure }) => failure.code !== 'tls') ??
    failures[0]!;
  const reasons = new Set([chief, ...failures].map(({ failure }) => failure.reason));
  return { ...chief, failure: { ...chief.failure, reason: [...reasons].join('; ') } };
}

/** pg gives its own password and TLS errors no code, so they are recognized by their text. */
function failedToConnect(error: unknown, host: string): Failure {
  const message = messageOf(error);
  if (!codeOf(error) && /SASL|password/i.test(message)) {
    return {
      class: 'permanent',
      code: 'unauthorized',
      effect: 'none',
      reason: `signing in to ${host} failed: ${message}`,
    };
  }
  return connectFailure(
    /\bSSL\b/.test(message) ? Object.assign(new Error(message), { code: 'TLS' }) : error,
    host,
  );
}
