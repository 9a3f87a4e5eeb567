import { OUTCOMES } from '../../model/occurrence.ts';
import type { Change } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import type { PageRequest } from '../page-request.ts';
import { historySection } from '../parts/history.tsx';
import { Layout, type Markup } from '../parts/layout.tsx';
import { Ago } from '../parts/time.tsx';

export async function historyPage(request: PageRequest): Promise<Markup> {
  const [{ totals }, deletion, history] = await Promise.all([
    request.control.status(),
    deletionOf(request),
    historySection({ request, path: 'occurrences' }),
  ]);
  return (
    <Layout request={request} title="History" section="history" live>
      <h1>History</h1>
      {deletion && (
        <p class="notice warn" id="deleted">
          {request.query.schedule} was deleted by {deletion.by} <Ago at={deletion.at} request={request} />. It
          no longer fires.
        </p>
      )}
      {/* These counts, and the lists that they link to, cover the whole store and ignore the filters. */}
      <p class="chips" id="totals" data-live>
        <span class="quiet">In the whole store:</span>
        <a class="chip" href="occurrences?unresolved=true">
          unresolved <b>{amount(totals.unresolved)}</b>
        </a>
        {OUTCOMES.filter((outcome) => totals.occurrences[outcome] > 0).map((outcome) => (
          <a class="chip" href={`occurrences?outcome=${outcome}`}>
            {outcome} <b>{amount(totals.occurrences[outcome])}</b>
          </a>
        ))}
      </p>
      <section class="card">{history}</section>
    </Layout>
  );
}

async function deletionOf({ control, query: { schedule } }: PageRequest): Promise<Change | undefined> {
  // Errors are ignored here, because the history list reports an unknown name itself.
  const changes =
    schedule && (await control.schedules.changes(schedule, { limit: 1 }).catch(() => undefined));
  return changes ? changes.items.find(({ type }) => type === 'deleted') : undefined;
}
