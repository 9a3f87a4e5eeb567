import { CLASSES, EFFECTS } from '../../model/failure.ts';
import { type Occurrence, OUTCOMES, TRIGGERS } from '../../model/occurrence.ts';
import { durationOf, occurrences, roughly, standingOf } from '../../model/words.ts';
import { formatIn } from '../../timing/instant.ts';
import { occurrencePath, schedulePath, type PageRequest, withQuery } from '../page-request.ts';
import { RecoveryLinks } from './buttons.tsx';
import { DateFields, datesIn, Field, filtersIn, unlessMistaken } from './fields.tsx';
import { Empty, Headings, type Markup, Pager } from './layout.tsx';
import { Badge } from './state.tsx';
import { Ago } from './time.tsx';

const CHOICES = { outcome: OUTCOMES, class: CLASSES, effect: EFFECTS, trigger: TRIGGERS };
const FILTERS = [...Object.keys(CHOICES), 'schedule', 'tag', 'unresolved', 'since', 'until'];

interface HistoryProps {
  request: PageRequest;
  /** The page that it is on. */
  path: string;
  /** Set on a schedule's own page. */
  schedule?: { name: string; timezone: string };
}

/** Occurrences, with filters that live in the URL. */
export async function historySection({ request, path, schedule }: HistoryProps): Promise<Markup> {
  const { control, query, may } = request;
  const filters = filtersIn(request, FILTERS);
  const { zone: _, ...asked } = { ...filters, zone: undefined, schedule: schedule?.name ?? query.schedule };
  const page = await unlessMistaken(request, () =>
    control.occurrences.list({
      ...asked,
      ...datesIn(request),
      cursor: query.cursor,
      limit: schedule ? 20 : 50,
    }),
  );
  const { items = [], nextCursor = null } = page ?? {};
  const filtered = Object.values(filters).some(Boolean);

  return (
    <>
      <form class="filters" action={path}>
        {!schedule &&
          ['schedule', 'tag'].map((name) => (
            <Field request={request} name={name} label={name} input={{ size: name === 'tag' ? 6 : 11 }} />
          ))}
        {Object.entries(CHOICES).map(([name, words]) => (
          <Field request={request} name={name} label={name} choices={words} unset="any" />
        ))}
        <DateFields request={request} />
        <label class="check">
          <input type="checkbox" name="unresolved" value="true" checked={query.unresolved === 'true'} /> Only
          unresolved
        </label>
        <button>Filter</button>
        {filtered && <a href={path}>Clear</a>}
      </form>
      <div id="history" data-live>
        {query.unresolved === 'true' && items.length > 0 && may('operator') && (
          <p>
            <RecoveryLinks
              filters={{ ...filters, schedule: asked.schedule, unresolved: undefined, trigger: undefined }}
            />
          </p>
        )}
        {items.length > 0 ? (
          <HistoryTable request={request} items={items} schedule={schedule} />
        ) : (
          page && (
            <Empty>
              {filtered
                ? 'No occurrence matches. Clear a filter to see more.'
                : 'Nothing has been due yet. Each occurrence will appear here, whatever becomes of it.'}
            </Empty>
          )
        )}
        <Pager
          first={query.cursor !== undefined && withQuery(path, filters)}
          next={nextCursor !== null && withQuery(path, { ...filters, cursor: nextCursor })}
        />
      </div>
    </>
  );
}

export function HistoryTable({
  request,
  items,
  schedule,
}: Omit<HistoryProps, 'path'> & { items: Occurrence[] }): Markup {
  return (
    <table class="occurrences">
      <Headings
        names={[
          'Outcome',
          ...(schedule ? [] : ['Schedule']),
          `Scheduled for (${request.zone})`,
          'Took',
          'Detail',
        ]}
      />
      <tbody>
        {items.map((occurrence) => (
          <Row request={request} occurrence={occurrence} schedule={schedule} />
        ))}
      </tbody>
    </table>
  );
}

function Row({
  request,
  occurrence,
  schedule,
}: Pick<HistoryProps, 'request' | 'schedule'> & { occurrence: Occurrence }): Markup {
  const { id, outcome, scheduledFor, failure, count, requestedBy, note } = occurrence;
  const duration = durationOf(occurrence);
  const remarks = [
    failure && `${failure.class}, effect ${failure.effect}`,
    count !== 1 && occurrences(count),
    standingOf(occurrence),
    requestedBy && `${occurrence.forced ? 'forced' : 'run by hand'} by ${requestedBy}`,
    note && `note: ${note.text}`,
  ].filter(Boolean);
  return (
    <tr id={`row-${id}`}>
      <td>
        <Badge state={outcome} />
      </td>
      {!schedule && (
        <td class="name">
          <a href={schedulePath(occurrence.schedule)}>{occurrence.schedule}</a>
        </td>
      )}
      <td class="when">
        <a href={occurrencePath(id)}>{formatIn(request.zone, Date.parse(scheduledFor))}</a>{' '}
        <span class="quiet">
          <Ago at={occurrence.requestedAt ?? scheduledFor} request={request} timezone={schedule?.timezone} />
        </span>
      </td>
      <td class="figure">{duration !== undefined && roughly(duration)}</td>
      <td class="detail">
        {failure?.reason}
        {remarks.length > 0 && <small>{remarks.join(' · ')}</small>}
      </td>
    </tr>
  );
}
