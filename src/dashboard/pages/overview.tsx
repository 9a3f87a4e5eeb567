import type { Page } from '../../model/page.ts';
import { HEALTHS } from '../../model/schedule.ts';
import { amount } from '../../model/words.ts';
import { FORECAST_SAMPLE } from '../../scheduler/control/forecast.ts';
import type { Status } from '../../scheduler/control/status.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { DayAhead } from '../parts/charts.tsx';
import { Hidden, unlessMistaken } from '../parts/fields.tsx';
import { Empty, Headings, Layout, type Markup, Pager } from '../parts/layout.tsx';
import { TagPauses } from '../parts/pauses.tsx';
import { STRIP_LENGTH } from '../parts/state.tsx';
import { ScheduleRow } from '../parts/schedule-row.tsx';
import { troubleSections } from '../parts/trouble.tsx';
import { type PageRequest, withQuery } from '../page-request.ts';

const MOST_PAGES_SEARCHED = 20;

export async function overviewPage(request: PageRequest): Promise<Markup> {
  const { control, query, caller, may } = request;
  const filters = {
    search: query.search,
    tag: query.tag,
    health: query.health,
    source: query.source,
    paused: query.paused,
    finished: query.finished,
  };
  const narrowed = Object.values(filters).some(Boolean) || query.cursor !== undefined;
  const [status, page = { items: [], nextCursor: null }, tags] = await Promise.all([
    control.status(),
    unlessMistaken(request, () => firstMatches(request, filters)),
    control.schedules.tags(),
  ]);
  const recent = await control.schedules.recent(
    page.items.map(({ name }) => name),
    STRIP_LENGTH,
  );
  const forecast =
    !narrowed &&
    status.totals.schedules > 0 &&
    (await control.forecast(Math.min(status.totals.schedules, FORECAST_SAMPLE)));
  const trouble = !narrowed && (await troubleSections(request, status));
  const { unhealthy } = status.totals.health;

  return (
    <Layout
      request={request}
      title={unhealthy > 0 ? `${amount(unhealthy)} unhealthy` : 'Schedules'}
      section="overview"
      live
    >
      <div id="summary" data-live>
        <div class="heading">
          <h1>{headline(status)}</h1>
          {may('editor') && (
            <a class="button primary" href="new">
              New schedule
            </a>
          )}
        </div>
        {status.problems.map((problem) => (
          <p class="notice bad">
            <strong>Problem:</strong> {problem}
          </p>
        ))}
        {status.store.ahead && may('admin') && (
          <p>
            <a class="button" href="rewind">
              Rewind…
            </a>
          </p>
        )}
        {status.totals.waiting > 0 && (
          <p class="notice busy">
            <a href="waiting">{amount(status.totals.waiting, 'occurrence')} due and waiting</a>
          </p>
        )}
        {trouble}
        {forecast && (
          <section class="card">
            <h2>The next 24 hours</h2>
            <DayAhead forecast={forecast} zone={request.zone} />
          </section>
        )}
      </div>

      <section class="card">
        <form class="filters" action="./" role="search">
          <input
            type="search"
            name="search"
            value={query.search}
            placeholder="Search names and descriptions"
            aria-label="Search schedules"
            class="grow"
          />
          <Hidden values={{ ...filters, search: undefined }} />
          <button>Search</button>
        </form>
        <div id="schedules" data-live>
          <p class="chips">
            {HEALTHS.toReversed().map((health) => (
              <Chip
                filters={filters}
                name="health"
                value={health}
                label={health}
                count={status.totals.health[health]}
              />
            ))}
            <Chip filters={filters} name="paused" value="true" label="paused" />
            <Chip filters={filters} name="finished" value="true" label="finished" />
            {[
              ...new Set(
                [
                  ...(caller.permissions?.sources ?? []).filter((own) => !own.endsWith('*')),
                  query.source ?? [],
                ].flat(),
              ),
            ].map((source) => (
              <Chip filters={filters} name="source" value={source} label={`from ${source}`} />
            ))}
            {[...new Set([...tags, query.tag ?? []].flat())].map((tag) => (
              <Chip filters={filters} name="tag" value={tag} label={`#${tag}`} />
            ))}
          </p>
          {query.tag && may('operator') && <TagPauses tag={query.tag} />}
          {page.items.length > 0 ? (
            <table class="schedules">
              <Headings names={['Schedule', 'State', 'Recent', 'Last', 'Next']} actions={may('operator')} />
              <tbody>
                {page.items.map((schedule, index) => (
                  <ScheduleRow request={request} schedule={schedule} recent={recent[index]!} />
                ))}
              </tbody>
            </table>
          ) : (
            <Empty>
              {narrowed ? (
                <>
                  {page.nextCursor
                    ? 'None of these matches; there are more to look through.'
                    : 'No schedule matches.'}{' '}
                  <a href="./">Show them all</a>
                </>
              ) : (
                <FirstSteps mayCreate={may('editor')} />
              )}
            </Empty>
          )}
          <Pager
            first={query.cursor !== undefined && withQuery('', filters)}
            next={page.nextCursor !== null && withQuery('', { ...filters, cursor: page.nextCursor })}
          />
        </div>
      </section>
      <p id="footer" class="quiet" data-live>
        {amount(status.instances.length, 'instance')} ·{' '}
        <a href="occurrences?outcome=running">{amount(status.totals.occurrences.running)} running</a> ·{' '}
        <a href="waiting">{amount(status.totals.waiting)} waiting</a> · {status.store.version} · cronce{' '}
        {status.version}
      </p>
    </Layout>
  );
}

/** A filter such as "paused" has no index, so a list's page may be empty although later ones are not. */
async function firstMatches({ control, query }: PageRequest, filters: object): Promise<Page<ScheduleView>> {
  let page = await control.schedules.list({ ...filters, cursor: query.cursor });
  for (let read = 1; read < MOST_PAGES_SEARCHED && page.items.length === 0 && page.nextCursor; read++)
    page = await control.schedules.list({ ...filters, cursor: page.nextCursor });
  return page;
}

function headline({ problems, totals: { schedules, health, unresolved } }: Status): string {
  const troubled = health.unhealthy + health.degraded;
  if (troubled > 0)
    return `${amount(troubled)} of ${amount(schedules, 'schedule')} ${troubled === 1 ? 'needs' : 'need'} attention`;
  if (unresolved > 0)
    return `${amount(unresolved, 'occurrence')} ${unresolved === 1 ? 'needs' : 'need'} attention`;
  if (problems.length > 0) return 'cronce needs attention';
  if (schedules === 0) return 'No schedules yet';
  return schedules === 1 ? 'The one schedule is healthy' : `All ${amount(schedules)} schedules are healthy`;
}

/** A link that switches one filter on or off. */
function Chip({
  filters,
  name,
  value,
  label,
  count,
}: {
  filters: Record<string, string | undefined>;
  name: string;
  value: string;
  label: string;
  count?: number;
}): Markup {
  const on = filters[name] === value;
  return (
    <a
      class="chip"
      aria-current={on ? 'true' : undefined}
      href={withQuery('', { ...filters, [name]: on ? undefined : value })}
    >
      {label}
      {count !== undefined && (
        <>
          {' '}
          <b>{amount(count)}</b>
        </>
      )}
    </a>
  );
}

function FirstSteps({ mayCreate }: { mayCreate: boolean }): Markup {
  return (
    <>
      {mayCreate ? <a href="new">Create your first schedule</a> : 'Ask an admin to create a schedule'}, apply
      a file with <code>cronce apply schedules.yaml</code>, or convert a crontab with{' '}
      <code>crontab -l | cronce import -</code>.
    </>
  );
}
