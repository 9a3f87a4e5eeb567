import { summarize } from '../../actions/parts.ts';
import { DAY, formatDuration, SECOND } from '../../model/duration.ts';
import {
  type AlertRules,
  DEFAULT_SOURCE,
  listOf,
  type PauseView,
  type TimingChange,
} from '../../model/schedule.ts';
import { amount, relative, roughly, timingInWords, waitingInWords } from '../../model/words.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import type { Schedule } from '../../scheduler/definition.ts';
import { type Surroundings, warningsFor } from '../../scheduler/obstacles.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { dateIn, formatIn, inZone } from '../../timing/instant.ts';
import { closedBefore, closedInWords, type Preview } from '../../timing/preview.ts';
import { zoneNamed } from '../../timing/zone.ts';
import { programName } from '../terminal.ts';
import { type Cell, print, printFacts, printRows, remark, state, styled } from './print.ts';

const MOST_RETIMED = 50;

export function when(instant: string, timezone: string): string {
  return `${inZone(timezone)(instant)} (${relative(Date.parse(instant), Date.now())})`;
}

export function condition({ paused, enabled, health, waiting }: ScheduleView): Cell {
  if (!enabled) return styled('dim', 'disabled');
  return state(paused ? 'paused' : waiting ? 'waiting' : health);
}

/** A timing's next times, with each closed day and each change of the clocks that bears on them. */
export function printPreview(preview: Preview, timezone: string, after: number): void {
  const zone = zoneNamed(timezone);
  const [instants, closed] = [preview.times.map((time) => Date.parse(time)), closedBefore(preview, timezone)];
  const rows = instants.flatMap((instant, index): Cell[][] => {
    const isBeyond = preview.through !== undefined && dateIn(timezone, instant) > preview.through;
    const why = [
      ...closed[index]!.map(closedInWords),
      ...(isBeyond ? [`would be missed: the calendar ends on ${preview.through}`] : []),
    ];
    const row = [
      `${formatIn(timezone, instant)} ${timezone}`,
      styled('dim', relative(instant, Date.now())),
      styled('yellow', why.join('; ')),
    ];
    // Instants may be months apart, so show only a clock change in the 40 days before this instant.
    const change = zone.changeBetween(Math.max(instants[index - 1] ?? after, instant - 40 * DAY), instant);
    if (change === undefined) return [row];
    const shift = zone.offsetAt(change) - zone.offsetAt(change - 1);
    const wall = formatIn('UTC', change + zone.offsetAt(change - 1));
    return [
      [
        styled(
          'yellow',
          `the clocks go ${shift > 0 ? 'forward' : 'back'} ${formatDuration(Math.abs(shift))} on ${wall}`,
        ),
      ],
      row,
    ];
  });
  printRows(instants.length > 0 ? rows : [['no further occurrence']], '  ');
}

/** Prints what a new timing does. For a new schedule, it prints only the warnings. */
export function printTimingChange(timing: TimingChange | undefined, timezone: string, isNew: boolean): void {
  const [next, ...warnings] = timing ? timingInWords(timing, inZone(timezone)) : [];
  if (next && !isNew) print(`    ${next}`);
  for (const warning of warnings) print(styled('yellow', `    ${warning}`));
}

/** For the schedules that a change of their calendar retimes. */
export function printRetimed(timings: Record<string, TimingChange>): void {
  const all = Object.entries(timings);
  for (const [name, timing] of all.slice(0, MOST_RETIMED)) {
    print(styled('yellow', `~ ${name}`), styled('dim', 'by its calendar'));
    printTimingChange(timing, 'UTC', false);
  }
  if (all.length > MOST_RETIMED) print(`and ${amount(all.length - MOST_RETIMED)} more, which --json lists`);
}

export function pauseInWords({ by, since, until, tag, note }: PauseView, timezone: string): string {
  const from = Date.parse(since) > Date.now() + SECOND ? ` from ${when(since, timezone)}` : '';
  return `by ${by}${tag ? ` with the tag #${tag}` : ''}${from} until ${until ? when(until, timezone) : 'it is resumed'}${note ? `: ${note}` : ''}`;
}

export function printSchedule(schedule: ScheduleView, usualDuration: number | undefined): void {
  const { name, description, cron, timezone, paused, nextAt, lastSuccessAt, tags, pool, alerts } = schedule;
  print(styled('bold', name), condition(schedule));
  printFacts({
    About: description,
    When: `${describeSchedule(schedule)}${cron ? `  [${cron}]` : ''}`,
    Action: summarize(schedule.action),
    Paused: paused ? pauseInWords(paused, timezone) : undefined,
    'Also paused': paused?.others?.map((other) => pauseInWords(other, timezone)).join('; '),
    'Will be paused': schedule.plannedPauses.map((pause) => pauseInWords(pause, timezone)).join('; '),
    Unresolved:
      schedule.unresolved > 0 &&
      styled('red', `${amount(schedule.unresolved)}; see: ${programName()} history ${name} --unresolved`),
    Waiting: schedule.waiting
      ? waitingInWords(schedule.waiting, (instant) => when(instant, timezone))
      : undefined,
    Next: nextAt ? when(nextAt, timezone) : paused ? 'not until it is resumed' : 'no further occurrence',
    'Last success': lastSuccessAt ? when(lastSuccessAt, timezone) : 'none yet',
    'Usually takes': usualDuration !== undefined && `${roughly(usualDuration)} (timeout ${schedule.timeout})`,
    Alerts: alerts && channelsOf(alerts),
    Recovery: schedule.recovery,
    Limits: listOf(schedule.limit).join(', '),
    After: listOf(schedule.after).join(', '),
    Tags: tags.join(', '),
    Pool: pool !== 'default' && pool,
    Revision: `${schedule.revision}, from ${schedule.source}`,
  });
}

/** Names only the kind of each channel, because a webhook's URL is a credential. */
function channelsOf({ webhook, slack, teams, discord, pagerduty, mail, defaults }: AlertRules): string {
  const hooks = Object.entries({
    webhook,
    Slack: slack,
    Teams: teams,
    Discord: discord,
    PagerDuty: pagerduty,
  });
  const own = [...hooks.flatMap(([kind, url]) => (url ? `its own ${kind}` : [])), ...listOf(mail)];
  return [...own, ...(defaults === false ? [] : ['the channels for all schedules'])].join(', ') || 'nobody';
}

export function remarkOnObstacles(schedules: Schedule[], known: Surroundings): void {
  for (const warning of warningsFor(schedules, known)) remark(`warning: ${warning}`);
}

/** After a change by hand, warns that applying the owning source again would undo the change. */
export function remarkOnSource({ source }: { source: string }): void {
  if (source !== DEFAULT_SOURCE)
    remark(`It belongs to the source ${source}. Applying that source again would undo this.`);
}
