import type { Child } from 'hono/jsx';
import { type CatchUpPlan, progressInWords, scopeInWords } from '../../model/catch-up.ts';
import { toIso } from '../../model/iso.ts';
import { Refusal } from '../../model/refusal.ts';
import { amount, occurrences, whatHappened } from '../../model/words.ts';
import { formatIn, inZone } from '../../timing/instant.ts';
import { occurrencePath, type PageRequest, withQuery } from '../page-request.ts';
import { DateFields, datesIn, Field, filtersIn, Hidden, unlessMistaken } from '../parts/fields.tsx';
import { Headings, Layout, type Markup } from '../parts/layout.tsx';
import { Ago } from '../parts/time.tsx';

const MOST_SHOWN = 50;
const FILTERS = ['schedule', 'tag', 'since', 'until'];

/** Shows what a catch-up would do, before it is started. */
export async function planPage(request: PageRequest): Promise<Markup> {
  const { control, query, caller, now } = request;
  const found = await unlessMistaken(request, async () => {
    // Fix `until` now, so that nothing which falls due while the person reads the plan is run unseen.
    const { since, until = toIso(now) } = datesIn(request);
    const scope = { schedule: query.schedule, tag: query.tag, since, until };
    const plan = await control.catchUps.start(
      { ...scope, paused: query.paused === 'on', dryRun: true },
      caller,
    );
    return { scope, ...plan };
  });
  const { runs = [], left = [] } = found ?? {};
  const filters = filtersIn(request, FILTERS);

  return (
    <Layout request={request} title="Catch up">
      <h1>Catch up</h1>
      <section class="card">
        <p>
          A catch-up runs each unresolved occurrence that provably had no effect. A schedule's runs go one at
          a time, oldest first, and end at its first failure. Nothing is forced.
        </p>
        <form class="filters" action="catch-up" id="scope">
          <Field request={request} name="schedule" label="schedule" />
          <Field request={request} name="tag" label="tag" />
          <DateFields request={request} />
          <label class="check">
            <input type="checkbox" name="paused" checked={query.paused === 'on'} /> Also paused ones
          </label>
          <button>Preview</button>
        </form>
      </section>
      {found && (
        <section class="card" id="runs">
          <div class="heading">
            <h2>
              {runs.length > 0 ? `${amount(runs.length, 'occurrence')} to run` : 'There is nothing to run'}
            </h2>
            {runs.length > 0 && (
              <form method="post" action={withQuery('catch-up', { ...filters, paused: query.paused })}>
                <Hidden values={{ pinned: found.scope.until }} />
                <button class="primary" id="start">
                  Start the catch-up of {scopeInWords(found.scope, inZone(request.zone))}
                </button>
              </form>
            )}
          </div>
          <Table
            request={request}
            heading="Steps"
            rows={runs.map((run) => ({
              ...run,
              id: run.for,
              text: run.fromStep && `goes on from the step ${run.fromStep}`,
            }))}
          />
        </section>
      )}
      {left.length > 0 && (
        <section class="card" id="left">
          <h2>Left as they are</h2>
          <Table
            request={request}
            heading="Why"
            rows={left.map((each) => ({
              ...each,
              text: each.count === 1 ? each.reason : `${occurrences(each.count)}: ${each.reason}`,
            }))}
          />
        </section>
      )}
    </Layout>
  );
}

type Row = Pick<CatchUpPlan['left'][number], 'id' | 'schedule' | 'scheduledFor'> & { text: Child };

function Table({
  request: { zone },
  heading,
  rows,
}: {
  request: PageRequest;
  heading: string;
  rows: Row[];
}): Markup {
  if (rows.length === 0) return <></>;
  const hasText = rows.some(({ text }) => text !== undefined);
  return (
    <>
      <table class="occurrences">
        <Headings names={['Schedule', `Scheduled for (${zone})`, ...(hasText ? [heading] : [])]} />
        <tbody>
          {rows.slice(0, MOST_SHOWN).map(({ id, schedule, scheduledFor, text }) => (
            <tr>
              <td class="name">{schedule}</td>
              <td class="when">
                <a href={occurrencePath(id)}>{formatIn(zone, Date.parse(scheduledFor))}</a>
              </td>
              {hasText && <td class="detail">{text}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > MOST_SHOWN && <p class="quiet">And {amount(rows.length - MOST_SHOWN)} more.</p>}
    </>
  );
}

export async function startCatchUp(request: PageRequest): Promise<Response> {
  const { control, query, form, caller, goTo } = request;
  const scope = {
    schedule: query.schedule,
    tag: query.tag,
    since: datesIn(request).since,
    until: form.pinned,
  };
  const { id } = await control.catchUps.start({ ...scope, paused: query.paused === 'on' }, caller);
  if (id) return goTo(`catch-ups/${id}`);
  // After a double click, the first request has already taken every occurrence, so show the catch-up that it began.
  const [last] = (await control.catchUps.list({ limit: 1 })).items;
  if (last?.by === caller.name && last.until === form.pinned) return goTo(`catch-ups/${last.id}`);
  throw new Refusal('conflict', 'nothing was started: somebody else has dealt with these since you looked');
}

export async function stopCatchUp({ control, param, caller, goTo }: PageRequest): Promise<Response> {
  return goTo(`catch-ups/${(await control.catchUps.stop(param, caller)).id}`);
}

/** Follows one catch-up. */
export async function catchUpPage(request: PageRequest): Promise<Markup> {
  const { control, may, zone } = request;
  const catchUp = await control.catchUps.get(request.param);
  const { id, by, startedAt, finishedAt, stoppedBy, total, succeeded, failed, needless, dropped } = catchUp;
  const { schedule, tag, since, until } = catchUp;
  const scope = { schedule, tag, since, until };
  const [failures, rest] = await Promise.all([
    Promise.allSettled(catchUp.failures.slice(0, MOST_SHOWN).map((run) => control.occurrences.get(run))),
    finishedAt ? control.occurrences.list({ ...scope, unresolved: true, limit: 1 }) : undefined,
  ]);
  const rows = failures.flatMap((each) =>
    each.status === 'fulfilled' ? { ...each.value, text: whatHappened(each.value) } : [],
  );

  return (
    <Layout request={request} title="Catch-up" live>
      <div id="summary" data-live>
        <div class="heading">
          <h1>Catch-up of {scopeInWords(catchUp, inZone(zone))}</h1>
          {may('operator') && !finishedAt && !stoppedBy && (
            <form method="post" action={`catch-ups/${id}/stop`}>
              <button class="danger">Stop it</button>
            </form>
          )}
        </div>
        <section class={`card verdict ${!finishedAt ? 'busy' : failed + dropped > 0 ? 'warn' : 'good'}`}>
          <p class="lead" role="status">
            {progressInWords(catchUp)}
          </p>
          <progress
            max={total}
            value={succeeded + failed + needless + dropped}
            aria-label="Runs dealt with"
          />
          <p class="quiet">
            Started by {by} <Ago at={startedAt} request={request} />.{' '}
            {!finishedAt && (
              <>
                A run may be <a href="waiting">waiting</a> for a limit or for another schedule.
              </>
            )}
            {dropped > 0 && ' A schedule drops out after a failure, an edit, a pause or a run by hand.'}
          </p>
          {rest && rest.items.length > 0 && (
            <p class="actions">
              <a class="button" href={withQuery('occurrences', { ...scope, unresolved: 'true' })}>
                See what is still unresolved
              </a>
              {may('operator') && (
                <a class="button" href={withQuery('ack', scope)}>
                  Acknowledge the rest…
                </a>
              )}
            </p>
          )}
        </section>
        {rows.length > 0 && (
          <section class="card">
            <h2>Runs that failed</h2>
            <Table request={request} heading="What happened" rows={rows} />
          </section>
        )}
      </div>
    </Layout>
  );
}
