import { mayOperate } from '../../model/access.ts';
import type { PauseView } from '../../model/schedule.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { inZone } from '../../timing/instant.ts';
import { type PageRequest, schedulePath, withQuery } from '../page-request.ts';
import { Ask } from './buttons.tsx';
import type { Markup } from './layout.tsx';
import { Ago } from './time.tsx';

/** A notice for each pause that holds, and for each that is planned. */
export function Pauses({ request, schedule }: { request: PageRequest; schedule: ScheduleView }): Markup {
  const { name, paused, plannedPauses } = schedule;
  const when = inZone(request.zone);
  const rest = ({ until, tag, note }: PauseView): string =>
    `${tag ? `, with the tag #${tag}` : ''}${until ? `, until ${when(until)}` : ''}${note ? `: ${note}` : '.'}`;
  return (
    <>
      {(paused ? [paused, ...(paused.others ?? [])] : []).map((pause) => (
        <p class="notice warn">
          Paused by {pause.by} <Ago at={pause.since} request={request} />
          {rest(pause)}
        </p>
      ))}
      {plannedPauses.map((pause) => (
        <p class="notice busy">
          {pause.by} has planned a pause from {when(pause.since)}
          {rest(pause)}
          {pause.firstSkipped && (
            <strong> The first occurrence that it skips is {when(pause.firstSkipped)}.</strong>
          )}
        </p>
      ))}
      {!paused && plannedPauses.length > 0 && mayOperate(request.caller, schedule.source) && (
        <form method="post" action={`${schedulePath(name)}/resume`} class="filters">
          <button name="planned" value="yes">
            Call off the planned {plannedPauses.length === 1 ? 'pause' : 'pauses'}
          </button>
        </form>
      )}
    </>
  );
}

/** What can be done to all the schedules that have a tag. */
export function TagPauses({ tag }: { tag: string }): Markup {
  const action = withQuery('resume', { tag });
  return (
    <div class="filters">
      <a class="button" href={withQuery('pause', { tag })}>
        Pause all with #{tag}…
      </a>
      <Ask
        id="resume-tag"
        label={`Resume #${tag}…`}
        title={`Resume #${tag}`}
        action={action}
        confirm="Resume them"
      >
        <p>This lifts the pauses that were put on by this tag. Any other pause still holds.</p>
        <label class="check">
          <input type="checkbox" name="planned" value="yes" /> Also call off its planned pauses
        </label>
      </Ask>
    </div>
  );
}
