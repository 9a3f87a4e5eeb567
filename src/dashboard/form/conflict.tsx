import type { FieldChange } from '../../model/audit.ts';
import type { Change } from '../../model/schedule.ts';
import type { PageRequest } from '../page-request.ts';
import { Headings, type Markup } from '../parts/layout.tsx';
import { Ago } from '../parts/time.tsx';

interface ConflictProps {
  request: PageRequest;
  /** The other person's edit or deletion. */
  change: Change | undefined;
  /** From what is stored to what was typed. Absent if the schedule has been deleted. */
  differences: FieldChange[] | undefined;
}

export function Conflict({ request, change, differences }: ConflictProps): Markup {
  const shown = (value: unknown): Markup | string =>
    value === undefined ? (
      'not set'
    ) : (
      <code>{typeof value === 'string' ? value : JSON.stringify(value)}</code>
    );
  return (
    <section class="card stack" id="conflict">
      <p class="notice bad" role="alert">
        Nothing was saved: {change?.by ?? 'somebody'} {differences ? 'changed' : 'deleted'} this schedule{' '}
        {change && <Ago at={change.at} request={request} />}, after you opened it. Your version is still in
        the form below.{' '}
        {differences
          ? 'Copy any of their changes that you want to keep into the form. Saving then replaces their version.'
          : 'Saving creates the schedule again.'}
      </p>
      {differences && (
        <table>
          <Headings names={['Field', 'Theirs', 'Yours']} />
          <tbody>
            {differences.map(({ field, before, after }) => (
              <tr>
                <td class="name">{field}</td>
                <td data-label="Theirs">{shown(before)}</td>
                <td data-label="Yours">{shown(after)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
