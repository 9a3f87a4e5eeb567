import { DAY } from '../../model/duration.ts';
import { pauseAt } from '../../model/schedule.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { WEEKEND } from '../../timing/calendars/calendar.ts';
import { dateOfDay, dayOfWall, monthAround, weekdayOf } from '../../timing/calendars/days.ts';
import { formatIn } from '../../timing/instant.ts';
import { jitterOf } from '../../timing/jitter.ts';
import { closedInWords } from '../../timing/preview.ts';
import { businessDaysOf, timingOf } from '../../timing/timing.ts';
import { zoneNamed } from '../../timing/zone.ts';
import type { Markup } from './layout.tsx';

const MONTHS_SHOWN = 3;
const HEADINGS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

/** Shows the days on which a timing fires, and the closed days, for three months from the month of its next instant. */
export function Months({ schedule: fields, now }: { schedule: ScheduleView; now: number }): Markup {
  const [timing, days, zone] = [timingOf(fields), businessDaysOf(fields), zoneNamed(fields.timezone)];
  const next = timing({ at: now });
  if (!next) return <></>;
  const jitter = jitterOf(fields);
  const pauses = [...(fields.paused ? [fields.paused] : []), ...fields.plannedPauses].map(
    ({ by, since, until }) => ({
      by,
      since: Date.parse(since),
      until: until ? Date.parse(until) : undefined,
      planned: true as const,
    }),
  );

  function Day({ day }: { day: number }): Markup {
    const first = timing({ at: Math.max(zone.firstReach(day * DAY) - 1, now) });
    const fires = first !== undefined && dayOfWall(zone.wallAt(first.at)) === day;
    const closed = days?.calendar.whyClosed(day);
    const isBeyond = day > (days?.through ?? Infinity);
    const [tone, fate] = isBeyond
      ? ['bad', 'missed, as its calendar has ended,']
      : fires && pauseAt(pauses, first.at + jitter)
        ? ['warn', 'skipped by a pause']
        : ['busy', 'fires'];
    const what = fires ? `${fate} at ${formatIn(fields.timezone, first.at).slice(15)}` : closed;
    return (
      <td class={fires ? `fires ${tone}` : closed && 'closed'} title={what} data-date={dateOfDay(day)}>
        {new Date(day * DAY).getUTCDate()}
        {what && <span class="unseen">: {what}</span>}
      </td>
    );
  }

  function Month({ first, last }: { first: number; last: number }): Markup {
    const monday = first - ((weekdayOf(first) + 6) % 7);
    const weeks = Array.from({ length: Math.ceil((last - monday + 1) / 7) }, (_, week) =>
      HEADINGS.map((_name, index) => monday + 7 * week + index),
    );
    const remarks = weeks.flat().flatMap((day) => {
      const reason = first <= day && day <= last && days?.calendar.whyClosed(day);
      const landing = reason && days!.nominalDayFrom(day) === day ? days!.landingOf(day) : undefined;
      const movedTo =
        landing !== undefined && days!.nominalDayFrom(landing) !== landing ? dateOfDay(landing) : undefined;
      return reason && (reason !== WEEKEND || movedTo)
        ? closedInWords({ date: dateOfDay(day), reason, movedTo })
        : [];
    });
    return (
      <div>
        <table class="month">
          <caption>{new Date(first * DAY).toUTCString().slice(8, 16)}</caption>
          <thead>
            <tr>
              {HEADINGS.map((name) => (
                <th>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {weeks.map((week) => (
              <tr>{week.map((day) => (first <= day && day <= last ? <Day day={day} /> : <td />))}</tr>
            ))}
          </tbody>
        </table>
        {remarks.map((remark) => (
          <small>{remark}</small>
        ))}
      </div>
    );
  }

  const months = [monthAround(dayOfWall(zone.wallAt(next.at)))];
  while (months.length < MONTHS_SHOWN) months.push(monthAround(months.at(-1)![1] + 1));
  return (
    <section class="card" id="months">
      <h2>
        The coming months <small>{fields.timezone}</small>
      </h2>
      <div class="months">
        {months.map(([first, last]) => (
          <Month first={first} last={last} />
        ))}
      </div>
    </section>
  );
}
