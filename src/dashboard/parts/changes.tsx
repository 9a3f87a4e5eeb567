import { visibleChange } from '../../api/visible.ts';
import { changeInWords } from '../../model/audit.ts';
import type { Change } from '../../model/schedule.ts';
import { timingInWords } from '../../model/words.ts';
import { differences } from '../../scheduler/control/difference.ts';
import { inZone } from '../../timing/instant.ts';
import type { PageRequest } from '../page-request.ts';
import type { Markup } from './layout.tsx';
import { Ago } from './time.tsx';

export const MOST_CHANGES = 10;

export function Changes({
  request,
  changes,
  timezone,
}: {
  request: PageRequest;
  changes: Change[];
  timezone: string;
}): Markup {
  const definitions = changes.map((change) => visibleChange(request.caller, change).definition);
  return (
    <ol class="changes">
      {changes.slice(0, MOST_CHANGES).map(({ type, by, at, from, until, tag, note, timing }, index) => {
        const before = type === 'edited' ? definitions.slice(index + 1).find(Boolean) : undefined;
        return (
          <li>
            <strong>{type}</strong> by {by}{' '}
            <span class="quiet">
              <Ago at={at} request={request} />
            </span>
            {type === 'paused' && (
              <small>
                {from && `from ${inZone(request.zone)(from)} `}until{' '}
                {until ? inZone(request.zone)(until) : 'it is resumed'}
              </small>
            )}
            {type === 'resumed' && from && (
              <small>called off the pause from {inZone(request.zone)(from)}</small>
            )}
            {tag && <small>with the tag #{tag}</small>}
            {note && <small>{note}</small>}
            {type === 'edited' && timing && (
              <small>{timingInWords(timing, inZone(timezone)).join(' ')}</small>
            )}
            {before &&
              differences(before, definitions[index]).map((change) => <small>{changeInWords(change)}</small>)}
          </li>
        );
      })}
    </ol>
  );
}
