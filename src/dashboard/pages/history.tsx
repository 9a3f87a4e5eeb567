import { OUTCOMES } from '../../model/occurrence.ts';
import { amount } from '../../model/words.ts';
import type { PageRequest } from '../page-request.ts';
import { historySection } from '../parts/history.tsx';
import { Layout, type Markup } from '../parts/layout.tsx';

export async function historyPage(request: PageRequest): Promise<Markup> {
  const [{ totals }, history] = await Promise.all([
    request.control.status(),
    historySection({ request, path: 'occurrences' }),
  ]);
  return (
    <Layout request={request} title="History" section="history" live>
      <h1>History</h1>
      {/* Each count is of the whole store, and so is the list that it leads to. */}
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
