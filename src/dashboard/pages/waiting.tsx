import { mayEdit } from '../../model/access.ts';
import type { LimitView } from '../../model/limit.ts';
import { Refusal } from '../../model/refusal.ts';
import { waitsFor } from '../../model/waiting.ts';
import { amount, limitInWords } from '../../model/words.ts';
import { occurrencePath, type PageRequest, schedulePath, withQuery } from '../page-request.ts';
import { Field, Hidden, SourceField } from '../parts/fields.tsx';
import { Empty, Headings, Layout, type Markup, Pager } from '../parts/layout.tsx';
import { Ago } from '../parts/time.tsx';

export async function waitingPage(request: PageRequest): Promise<Markup> {
  const { control, query, may } = request;
  const [waiting, limits, status] = await Promise.all([
    control.occurrences.waiting({ cursor: query.cursor }),
    control.limits.list({ cursor: query.limits, limit: 100 }),
    control.status(),
  ]);
  const edited = await control.limits
    .get(request.form.name?.trim() ?? query.edit ?? '')
    .catch(() => undefined);

  return (
    <Layout request={request} title="Waiting" section="waiting" live>
      <div id="waiting" data-live>
        <div class="heading">
          <h1>
            {status.totals.waiting === 0
              ? 'Nothing is waiting'
              : `${amount(status.totals.waiting, 'occurrence')} waiting`}
          </h1>
        </div>
        {waiting.items.length > 0 && (
          <section class="card">
            <table>
              <Headings names={['Schedule', 'Waits for', 'Due', 'Missed']} />
              <tbody>
                {waiting.items.map((each) => (
                  <tr>
                    <td class="name">
                      <a
                        href={
                          each.id.includes('@manual') ? occurrencePath(each.id) : schedulePath(each.schedule)
                        }
                      >
                        {each.schedule}
                      </a>
                    </td>
                    <td>{waitsFor(each)}</td>
                    <td class="figure" data-label="Due">
                      <Ago at={each.since} request={request} />
                    </td>
                    <td class="figure" data-label="Missed">
                      <Ago at={each.until} request={request} />
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
            <Pager
              first={query.cursor !== undefined && 'waiting'}
              next={waiting.nextCursor !== null && withQuery('waiting', { cursor: waiting.nextCursor })}
            />
          </section>
        )}
        <section class="card">
          <h2>Limits</h2>
          {limits.items.length === 0 ? (
            <Empty>
              There are none. A limit caps how many occurrences run at once or start in a span, across
              schedules.
            </Empty>
          ) : (
            <table>
              <Headings names={['Name', 'Allows', 'Running', 'Waiting', 'Schedules']} />
              <tbody>
                {limits.items.map((limit) => (
                  <LimitRow limit={limit} editable={mayEdit(request.caller, limit.source)} />
                ))}
              </tbody>
            </table>
          )}
          <Pager
            first={query.limits !== undefined && 'waiting'}
            next={limits.nextCursor !== null && withQuery('waiting', { limits: limits.nextCursor })}
          />
        </section>
      </div>
      {may('editor') && (
        <form method="post" action="waiting" class="card stack" id="limit" autocomplete="off">
          <h2>Define or change a limit</h2>
          <Field request={request} name="name" label="Name" value={edited?.name} input={{ required: true }} />
          <Hidden values={{ seen: edited?.updatedAt }} />
          {!edited && <SourceField request={request} />}
          <Field
            request={request}
            name="concurrent"
            label="At once"
            value={edited?.concurrent}
            input={{ type: 'number', min: 1 }}
          />
          <Field
            request={request}
            name="rate"
            label="Rate"
            value={edited?.rate}
            input={{ placeholder: '100/s' }}
          />
          <p class="actions">
            <button class="primary">Save</button>
            <button name="delete" value="yes" class="danger">
              Delete
            </button>
          </p>
        </form>
      )}
    </Layout>
  );
}

export async function saveLimit(request: PageRequest): Promise<Response> {
  const { control, form, caller } = request;
  const name = form.name?.trim() ?? '';
  const limit = {
    concurrent: form.concurrent ? Number(form.concurrent) : undefined,
    rate: form.rate?.trim() || undefined,
    source: form.source?.trim() || undefined,
  };
  const stored = await control.limits.get(name).catch(() => undefined);
  const isSame = stored?.concurrent === limit.concurrent && stored?.rate === limit.rate;
  if (stored && stored.updatedAt !== form.seen && !isSame && !form.delete)
    throw new Refusal(
      'conflict',
      `${stored.updatedBy} has set this limit to ${limitInWords(stored)}; save again to replace that`,
    );
  await (form.delete ? control.limits.remove(name, caller) : control.limits.put(name, limit, caller));
  return request.goTo('waiting');
}

function LimitRow({ limit, editable }: { limit: LimitView; editable: boolean }): Markup {
  const { name, source, running, waiting, schedules } = limit;
  return (
    <tr>
      <td class="name">
        {editable ? <a href={`${withQuery('waiting', { edit: name })}#limit`}>{name}</a> : name}
        <small>from {source}</small>
      </td>
      <td>{limitInWords(limit)}</td>
      <td class="figure" data-label="Running">
        {amount(running)}
      </td>
      <td class="figure" data-label="Waiting">
        {amount(waiting)}
      </td>
      <td class="figure" data-label="Schedules">
        {amount(schedules)}
      </td>
    </tr>
  );
}
