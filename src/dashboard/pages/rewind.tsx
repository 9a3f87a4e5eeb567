import { amount } from '../../model/words.ts';
import { occurrencePath, type PageRequest } from '../page-request.ts';
import { Layout, type Markup } from '../parts/layout.tsx';
import { Badge } from '../parts/state.tsx';
import { When } from '../parts/time.tsx';

const MOST_SHOWN = 50;

/** Says what ran while the clock was ahead, before anything is rewound. */
export async function rewindPage(request: PageRequest): Promise<Markup> {
  const { aheadUntil, schedules, ranEarly, items } = await request.control.rewind(
    { dryRun: true },
    request.caller,
  );
  if (aheadUntil === null)
    return (
      <Layout request={request} title="Rewind">
        <h1>The store is not ahead of Redis's clock, so there is nothing to rewind</h1>
      </Layout>
    );
  return (
    <Layout request={request} title="Rewind">
      <form method="post" action="rewind" class="card stack narrow">
        <h1>Fire {amount(schedules, 'schedule')} again from the present?</h1>
        <p>
          The store was written at <When at={aheadUntil} request={request} />
        </p>
        <p>
          {ranEarly === 0
            ? 'Nothing ran under a future instant.'
            : `${amount(ranEarly, 'occurrence')} ran under future instants, or may have. None of them will run again.`}
        </p>
        <ul>
          {items.slice(0, MOST_SHOWN).map(({ id, outcome }) => (
            <li>
              <a href={occurrencePath(id)}>{id}</a> <Badge state={outcome} />
            </li>
          ))}
        </ul>
        <label class="check">
          <input type="checkbox" required /> Redis's clock is right now
        </label>
        <p class="actions">
          <button class="primary">Rewind</button>
          <a class="button" href="./">
            Go back
          </a>
        </p>
      </form>
    </Layout>
  );
}
