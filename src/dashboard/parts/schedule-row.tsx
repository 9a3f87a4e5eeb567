import { mayOperate } from '../../model/access.ts';
import type { Occurrence } from '../../model/occurrence.ts';
import { amount, listedAt } from '../../model/words.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { occurrencePath, type PageRequest, schedulePath, withQuery } from '../page-request.ts';
import { RunAndPause } from './buttons.tsx';
import type { Markup } from './layout.tsx';
import { Condition, Strip } from './state.tsx';
import { Ago } from './time.tsx';

export function ScheduleRow({
  request,
  schedule,
  recent,
}: {
  request: PageRequest;
  schedule: ScheduleView;
  recent: Occurrence[];
}): Markup {
  const { name, timezone, nextAt, lastOccurrence: last } = schedule;
  return (
    <tr id={`row-${name}`}>
      <td class="name">
        <a href={schedulePath(name)} title={schedule.description}>
          {name}
        </a>
        <small>{describeSchedule(schedule)}</small>
      </td>
      <td>
        <Condition schedule={schedule} />
        {schedule.unresolved > 0 && (
          <small>
            <a href={withQuery(schedulePath(name), { unresolved: 'true' })}>
              {amount(schedule.unresolved)} unresolved
            </a>
          </small>
        )}
      </td>
      <td>
        <Strip recent={recent} zone={request.zone} />
      </td>
      <td class="figure" data-label="Last">
        {last ? (
          <a href={occurrencePath(last.id)}>
            <Ago at={listedAt(last)} request={request} timezone={timezone} />
          </a>
        ) : (
          'never'
        )}
      </td>
      <td class="figure" data-label="Next">
        {nextAt ? <Ago at={nextAt} request={request} timezone={timezone} /> : 'none'}
      </td>
      {request.may('operator') && (
        <td>
          <div class="actions small">
            {mayOperate(request.caller, schedule.source) && (
              <RunAndPause request={request} schedule={schedule} />
            )}
          </div>
        </td>
      )}
    </tr>
  );
}
