import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import pg from 'pg';
import type { Effect } from '../../model/failure.ts';
import type { Ending, Result } from '../../model/occurrence.ts';
import { messageOf } from '../../model/refusal.ts';
import { ActionError, misconfigured } from '../action-error.ts';
import type { Runner } from '../kind.ts';
import { disconnected } from '../network.ts';
import type { Run } from '../run.ts';
import { stopped } from '../stop.ts';
import { parseSqlUrl, type SqlAddress } from './address.ts';
import { openSession } from './connect.ts';
import type { SqlAction } from './schema.ts';
import { Session } from './session.ts';
import { SpareSessions } from './spare.ts';
import { provesRollback, refusal } from './sqlstate.ts';
import { splitStatements } from './statements.ts';
import { commits, failsWhole, inOneTransaction, reachesOutside } from './transactions.ts';

/** Counts all of a server's databases, and steps too. PostgreSQL's default is 100 connections, for all clients. */
const MOST_PER_SERVER = 40;

export class SqlRunner implements Runner<SqlAction> {
  readonly #spare = new SpareSessions();
  readonly #turns = new LRUCache<string, LimitFunction>({
    max: 10_000,
    memoMethod: (): LimitFunction => pLimit(MOST_PER_SERVER),
  });

  async run(action: SqlAction, run: Run): Promise<Ending> {
    const url = run.fill.url(action.connection);
    const address = addressOf(url);
    let running: Promise<Ending> | undefined;
    await run.stop.until(
      this.#turns.memo(address.server)(
        () => (running = run.stop.cause ? undefined : this.#runNow(action, { ...address, url }, run)),
      ),
    );
    return running ?? stopped(run.stop.cause!, 'none', 'no connection to the database came free');
  }

  close(): Promise<void> {
    return this.#spare.close();
  }

  async #runNow(
    { sql, params = [] }: SqlAction,
    { url, server, candidates }: SqlAddress & { url: string },
    run: Run,
  ): Promise<Ending> {
    const [work, values] = [`${url} ${sql}`, run.fill.json(params)];
    const session = (await this.#spare.take(server, work)) ?? (await openSession(candidates, run));
    if (!(session instanceof Session)) return session;
    session.output = run.output;
    let ending: Ending | undefined;
    try {
      ending = await runScript(session, sql, values, run);
      return ending;
    } finally {
      // A stopped run's session is not reused, since a late cancel request could hit the next statement. Nor is a
      // session that used dblink, since a reset does not close dblink's connections.
      const sound = ending?.outcome === 'succeeded' && !run.stop.cause && !/dblink/i.test(sql);
      await (sound ? this.#spare.keep(server, work, session) : session.close());
    }
  }
}

function addressOf(url: string): SqlAddress {
  try {
    return parseSqlUrl(url);
  } catch (error) {
    throw misconfigured(`with its secrets filled in, the connection cannot be used: ${messageOf(error)}`);
  }
}

async function runScript(
  session: Session,
  sql: string,
  params: unknown[],
  { stop, output }: Run,
): Promise<Ending> {
  const written = splitStatements(sql);
  let effect: Effect = 'none';
  let result: Result | undefined;
  let running: Promise<string> | undefined;
  stop.onStop(() => void (running && session.cancel(running)));

  for (const statement of inOneTransaction(written)) {
    if (stop.cause) return stopped(stop.cause, effect, 'the SQL did not finish');
    const committing = commits(statement, session.inTransaction);
    if (reachesOutside(statement)) effect = 'possible';
    try {
      running = session.execute(
        statement.text,
        statement.parameters.map((number) => params[number - 1]),
      );
      const tag = await running;
      if (committing) effect = 'possible';
      if (!written.includes(statement)) continue;
      output.write(Buffer.from(`${tag}\n`));
      result = { commandTag: tag, rowCount: Number(/\d+$/.exec(tag)?.[0] ?? 0) };
    } catch (error) {
      const refused = error instanceof pg.DatabaseError;
      const rolledBack = refused && provesRollback(error) && failsWhole(statement);
      if (committing && !rolledBack) effect = 'possible';
      if (stop.cause) return stopped(stop.cause, effect, 'the SQL did not finish');
      if (refused) return refusal(error, effect);
      const when = effect === 'none' ? 'before COMMIT was sent' : 'and the work may be committed';
      return {
        outcome: 'failed',
        failure: {
          ...disconnected(`the connection to ${session.host} broke ${when}: ${messageOf(error)}`),
          effect,
        },
      };
    } finally {
      running = undefined;
    }
  }
  if (!session.inTransaction) return { outcome: 'succeeded', result };
  throw new ActionError('the SQL began a transaction and did not commit it, so that was rolled back', {
    class: 'permanent',
    code: 'misconfigured',
    effect,
  });
}
