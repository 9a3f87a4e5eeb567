import { historySection } from '../parts/history.tsx';
import { Layout, type Markup } from '../parts/layout.tsx';
import type { Visit } from '../visit.ts';

export async function historyPage(visit: Visit): Promise<Markup> {
  const { totals } = await visit.control.status();
  return (
    <Layout visit={visit} title="History" section="history" live>
      <h1>History</h1>
      <section class="card">
        {await historySection({ visit, path: 'occurrences', counts: totals.occurrences })}
      </section>
    </Layout>
  );
}
