import { auditDownload } from '../../api/csv.ts';
import { AUDIT_TYPES, type AuditEntry, detailInWords } from '../../model/audit.ts';
import { formatIn } from '../../timing/instant.ts';
import { occurrencePath, type PageRequest, withQuery } from '../page-request.ts';
import { DateFields, datesIn, Field, filtersIn, unlessMistaken } from '../parts/fields.tsx';
import { Empty, Headings, Layout, type Markup, Pager } from '../parts/layout.tsx';

function queryIn(request: PageRequest): object {
  const { schedule, by, type } = request.query;
  return { schedule, by, type, ...datesIn(request) };
}

export function auditFile(request: PageRequest): Promise<Response> {
  return auditDownload((page) => request.control.audit({ ...queryIn(request), ...page }));
}

export async function auditPage(request: PageRequest): Promise<Markup> {
  const { control, query, zone } = request;
  const filters = filtersIn(request, ['schedule', 'by', 'type', 'since', 'until']);
  const page = await unlessMistaken(request, () =>
    control.audit({ ...queryIn(request), cursor: query.cursor }),
  );
  const { items = [], nextCursor = null } = page ?? {};

  return (
    <Layout request={request} title="Audit" section="audit">
      <div class="heading">
        <h1>Audit</h1>
        <a class="button" href={withQuery('audit.csv', filters)}>
          Download as CSV
        </a>
      </div>
      <section class="card">
        <form class="filters" action="audit">
          <Field request={request} name="schedule" label="schedule" />
          <Field request={request} name="by" label="by" input={{ size: 10 }} />
          <Field request={request} name="type" label="type" choices={AUDIT_TYPES} unset="any" />
          <DateFields request={request} />
          <button>Filter</button>
          {Object.values(filters).some(Boolean) && <a href="audit">Clear</a>}
        </form>
        {items.length === 0 ? (
          page && <Empty>No entry matches.</Empty>
        ) : (
          <table class="occurrences">
            <Headings names={[`When (${zone})`, 'Who', 'Did', 'To', 'Detail']} />
            <tbody>
              {items.map((entry) => (
                <tr>
                  <td class="when">{formatIn(zone, Date.parse(entry.at))}</td>
                  <td>{entry.by}</td>
                  <td class="figure">{entry.type.replaceAll('_', ' ')}</td>
                  <td>
                    <Subject entry={entry} />
                  </td>
                  <td>{detailInWords(entry)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
        <Pager
          first={query.cursor !== undefined && withQuery('audit', filters)}
          next={nextCursor !== null && withQuery('audit', { ...filters, cursor: nextCursor })}
        />
      </section>
    </Layout>
  );
}

function Subject({ entry: { type, subject, schedule } }: { entry: AuditEntry }): Markup {
  if (type.startsWith('catch_up')) return <a href={`catch-ups/${subject}`}>{subject}</a>;
  if (subject.includes('@')) return <a href={occurrencePath(subject)}>{subject}</a>;
  return schedule ? <a href={withQuery('audit', { schedule })}>{subject}</a> : <>{subject}</>;
}
