import { type CatchUp, progressInWords, scopeInWords } from '../../model/catch-up.ts';
import { DAY } from '../../model/duration.ts';
import { toIso } from '../../model/iso.ts';
import { isUnresolved, type Occurrence } from '../../model/occurrence.ts';
import { amount, listedAt, occurrences, standingOf } from '../../model/words.ts';
import type { Status } from '../../scheduler/control/status.ts';
import { occurrencePath, schedulePath, type PageRequest, withQuery } from '../page-request.ts';
import { RecoveryLinks } from './buttons.tsx';
import type { Markup } from './layout.tsx';
import { Badge } from './state.tsx';
import { Ago } from './time.tsx';

const MOST = { read: 40, apart: 2, rows: 8, names: 4, reasons: 3, recent: 5 };
const FAILED = 'failed,missed,lost';
const OUTLOOKS = {
  transient: 'Probably temporary',
  permanent: 'Needs a fix',
  unknown: 'May be temporary',
};

/** Records with one cause, newest first. `count` counts occurrences, and may include records that are not listed. */
interface Group {
  records: Occurrence[];
  count: number | null;
}

/** What the overview opens with: what is unresolved, the catch-ups under way, and what failed lately. */
export async function troubleSections(request: PageRequest, { totals }: Status): Promise<Markup> {
  const { control, now } = request;
  const [causes, failures, catchUps] = await Promise.all([
    Promise.all(totals.unresolvedByCause.map((cause) => groupsOf(request, cause))),
    control.occurrences.list({ outcome: FAILED, since: toIso(now - DAY), limit: MOST.read }),
    control.catchUps.list({ limit: MOST.recent }),
  ]);
  const recent = failures.items.filter((record) => !isUnresolved(record)).slice(0, MOST.recent);
  const groups = causes
    .flat()
    .toSorted((a, b) => listedAt(b.records[0]!).localeCompare(listedAt(a.records[0]!)));
  return (
    <>
      {catchUps.items.map((catchUp) => !catchUp.finishedAt && <UnderWay catchUp={catchUp} />)}
      {totals.unresolved > 0 && (
        <section class="card attention" id="unresolved">
          <div class="heading">
            <h2>{amount(totals.unresolved, 'unresolved occurrence')}</h2>
            {request.may('operator') && <RecoveryLinks filters={{}} />}
          </div>
          {groups.slice(0, MOST.rows).map((group) => (
            <Trouble request={request} group={group} />
          ))}
          <p>
            <a href="occurrences?unresolved=true">See them all</a>
          </p>
        </section>
      )}
      {recent.length > 0 && (
        <section class="card attention" id="recent">
          <div class="heading">
            <h2>{totals.unresolved > 0 ? 'Other failures' : 'Failures'} of the last day</h2>
          </div>
          {recent.map((record) => (
            <Trouble request={request} group={{ records: [record], count: record.count }} />
          ))}
          <p>
            <a href={withQuery('occurrences', { outcome: FAILED })}>See all failures</a>
          </p>
        </section>
      )}
    </>
  );
}

async function groupsOf(
  { control }: PageRequest,
  { count, ...cause }: Status['totals']['unresolvedByCause'][number],
): Promise<Group[]> {
  const { items, nextCursor } = await control.occurrences.list({
    ...cause,
    unresolved: true,
    limit: MOST.read,
  });
  if (nextCursor !== null) return items.length > 0 ? [{ records: items, count }] : [];
  const byCode = [...Map.groupBy(items, ({ failure }) => failure!.code).values()];
  return byCode
    .flatMap((records) => (records.length > MOST.apart ? [records] : records.map((record) => [record])))
    .map((records) => ({
      records,
      count: records.some(({ unresolved }) => unresolved === null)
        ? null
        : records.reduce((sum, each) => sum + each.unresolved!, 0),
    }));
}

function UnderWay({ catchUp }: { catchUp: CatchUp }): Markup {
  return (
    <p class="notice busy">
      <a href={`catch-ups/${catchUp.id}`}>A catch-up</a> of {scopeInWords(catchUp)}, by {catchUp.by}:{' '}
      {progressInWords(catchUp)}
    </p>
  );
}

function Trouble({ request, group: { records, count } }: { request: PageRequest; group: Group }): Markup {
  const newest = records[0]!;
  const { outcome, failure } = newest;
  const { class: failureClass, effect } = failure!;
  const names = [...new Set(records.map(({ schedule }) => schedule))];
  const reasons = [...new Set(records.map((record) => record.failure!.reason))];
  const link =
    records.length === 1
      ? occurrencePath(newest.id)
      : withQuery('occurrences', { unresolved: 'true', outcome, class: failureClass, effect });
  return (
    <div class="trouble">
      <Badge state={outcome} />
      <p>
        {names.slice(0, MOST.names).map((name, index) => (
          <>
            {index > 0 && ', '}
            <a class="name" href={schedulePath(name)}>
              {name}
            </a>
          </>
        ))}
        {names.length > MOST.names && ' and others'}{' '}
        <a href={link}>
          {count !== 1 && `${occurrences(count)}, the latest `}
          <Ago at={listedAt(newest)} request={request} />
        </a>
        : {reasons.slice(0, MOST.reasons).join('; ')}
        {reasons.length > MOST.reasons && '; and other reasons'}
        <small>
          {[
            OUTLOOKS[failureClass],
            effect === 'none' ? 'had no effect' : 'may have taken effect',
            records.some(({ rerunInDoubt }) => rerunInDoubt) && 'a run by hand since may have taken effect',
            !isUnresolved(newest) &&
              (standingOf(newest) ?? (newest.requestedBy && `run by hand by ${newest.requestedBy}`)),
          ]
            .filter(Boolean)
            .join(' · ')}
        </small>
      </p>
    </div>
  );
}
