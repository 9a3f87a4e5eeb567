import { amount } from '../../model/words.ts';
import { type PageRequest, withQuery } from '../page-request.ts';
import { datesIn, Field, filtersIn, Hidden } from '../parts/fields.tsx';
import { HistoryTable } from '../parts/history.tsx';
import { Layout, type Markup } from '../parts/layout.tsx';

const MOST_SHOWN = 20;
const FILTERS = ['schedule', 'tag', 'outcome', 'class', 'effect', 'since', 'until'];

function filterIn(request: PageRequest): object {
  const { zone: _, ...filters } = filtersIn(request, FILTERS);
  return { ...filters, ...datesIn(request) };
}

/** Shows what would be acknowledged, and asks why. */
export async function ackPage(request: PageRequest): Promise<Markup> {
  const { control, caller } = request;
  const [filter, filters] = [filterIn(request), filtersIn(request, FILTERS)];
  const { count, seen } = await control.occurrences.ackAll({ ...filter, dryRun: true }, caller);
  const { items, nextCursor } = await control.occurrences.list({
    ...filter,
    unresolved: true,
    limit: MOST_SHOWN,
  });
  const list = withQuery('occurrences', { ...filters, unresolved: 'true' });

  return (
    <Layout request={request} title="Acknowledge">
      <h1>
        {count > 0 ? `Acknowledge ${amount(count, 'occurrence')}?` : 'Nothing that matches is unresolved'}
      </h1>
      {count > 0 && (
        <>
          <form method="post" action={withQuery('ack', filters)} class="card stack">
            <p>
              None of them is run. They stop counting as unresolved, and catch-ups and reminders leave them
              out.
            </p>
            <Hidden values={{ seen }} />
            <Field request={request} name="note" label="Why" input={{ maxlength: 1000 }} />
            <p class="actions">
              <button class="primary">Acknowledge them</button>
              <a class="button" href={list}>
                Choose fewer
              </a>
            </p>
          </form>
          <section class="card">
            <HistoryTable request={request} items={items} />
            {nextCursor !== null && (
              <p>
                These are the newest. <a href={list}>See them all</a>
              </p>
            )}
          </section>
        </>
      )}
    </Layout>
  );
}

export async function ackAll(request: PageRequest): Promise<Response> {
  const { control, form, caller, goTo } = request;
  const asked = { ...filterIn(request), seen: form.seen, note: form.note?.trim() || undefined };
  await control.occurrences.ackAll(asked, caller);
  return goTo('');
}
