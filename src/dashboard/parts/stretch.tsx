import type { Occurrence } from '../../model/occurrence.ts';
import { resolutionInWords } from '../../model/words.ts';
import { formatIn } from '../../timing/instant.ts';
import { occurrencePath, type PageRequest, withQuery } from '../page-request.ts';
import { Acknowledge } from './buttons.tsx';
import { Headings, type Markup, Pager } from './layout.tsx';

/** A stretch's occurrences, each with what has become of it. `timezone` is absent if its schedule has been deleted. */
export async function stretchSection(
  request: PageRequest,
  { id }: Occurrence,
  { timezone, operates }: { timezone: string | undefined; operates: boolean },
): Promise<Markup> {
  const { control, query } = request;
  const { items, nextCursor } = await control.occurrences.stretch(id, { cursor: query.cursor });
  const zone = timezone ?? request.zone;
  return (
    <section class="card" id="stretch">
      <h2>Its occurrences</h2>
      <table>
        <Headings names={[`Scheduled for (${zone})`, 'State']} actions={operates} />
        <tbody>
          {items.map(({ id: own, scheduledFor, unresolved, resolution }) => {
            const when = formatIn(zone, Date.parse(scheduledFor));
            return (
              <tr id={`row-${own}`}>
                <td class="when">{when}</td>
                <td>
                  {resolution
                    ? `Resolved: ${resolutionInWords(resolution)}`
                    : unresolved
                      ? 'Unresolved'
                      : 'Not run'}
                </td>
                {operates && (
                  <td>
                    <div class="actions small">
                      {timezone && (
                        <a class="button" href={`${occurrencePath(own)}/run`} aria-label={`Run ${when}…`}>
                          Run…
                        </a>
                      )}
                      {unresolved && <Acknowledge id={own} what={when} />}
                    </div>
                  </td>
                )}
              </tr>
            );
          })}
        </tbody>
      </table>
      <Pager
        first={query.cursor !== undefined && occurrencePath(id)}
        next={nextCursor !== null && withQuery(occurrencePath(id), { cursor: nextCursor })}
      />
    </section>
  );
}
