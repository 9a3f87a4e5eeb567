import { Refusal } from '../../model/refusal.ts';
import { amount } from '../../model/words.ts';
import type { PauseRequest, ResumeRequest } from '../../scheduler/control/requests.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { connect, type RemoteOptions } from '../connect.ts';
import { print, printJson, styled } from '../output/print.ts';
import { pauseInWords, when } from '../output/schedule.ts';
import { programName, shellWord } from '../terminal.ts';

const MOST_LISTED = 20;

type Options = RemoteOptions & { tag?: string };

function requireOneTarget(name: string | undefined, { tag }: Options): void {
  if ((name === undefined) === (tag === undefined))
    throw new Refusal('invalid', "give a schedule's name or --tag, and not both");
}

export async function pause(name: string | undefined, options: Options & PauseRequest): Promise<void> {
  requireOneTarget(name, options);
  const { tag, from, until, timezone, note, json } = options;
  const [client, request] = [await connect(options), { from, until, timezone, note }];
  if (name === undefined) {
    const reply = await client.pauseTag(tag!, request);
    if (json) return printJson(reply);
    const { paused, plannedPauses } = await client.get(reply.schedules[0]!);
    const own = (from ? plannedPauses : [...(paused?.others ?? []), ...(paused ? [paused] : [])]).findLast(
      (each) => each.tag === tag,
    );
    const count = amount(reply.schedules.length, 'schedule');
    print(
      `${from ? 'Planned a pause of' : 'Paused'} ${count}${own ? ` ${pauseInWords(own, timezone ?? 'UTC')}` : ''}`,
    );
    for (const each of from ? reply.schedules.slice(0, MOST_LISTED) : [])
      printSkipped(await client.get(each));
    return print(
      `To lift this pause: ${programName()} resume --tag ${shellWord(tag!)}${from ? ' --planned' : ''}`,
    );
  }
  const schedule = await client.pause(name, request);
  if (json) return printJson(schedule);
  const { paused } = schedule;
  if (paused)
    print(
      `Paused ${name} until ${paused.until ? when(paused.until, schedule.timezone) : `you run: ${programName()} resume ${name}`}`,
    );
  if (paused?.others) {
    print('It has several pauses, and stays paused while any of them holds:');
    for (const each of [paused, ...paused.others]) print(`  ${pauseInWords(each, schedule.timezone)}`);
  }
  printPlanned(schedule);
}

export async function resume(name: string | undefined, options: Options & ResumeRequest): Promise<void> {
  requireOneTarget(name, options);
  const { tag, note, planned, json } = options;
  const client = await connect(options);
  if (name === undefined) {
    const reply = await client.resumeTag(tag!, { note, planned });
    if (json) return printJson(reply);
    const { length } = reply.schedules;
    print(
      length > 0
        ? `Lifted the pause of #${tag} from ${amount(length, 'schedule')}. Any other pause still holds.`
        : `No schedule is paused by #${tag} now.`,
    );
    return planned ? undefined : print('Planned pauses stay. To call those off too, add --planned.');
  }
  const before = await client.get(name);
  const schedule = await client.resume(name, { note, planned });
  if (json) return printJson(schedule);
  const calledOff = before.plannedPauses.length - schedule.plannedPauses.length;
  if (calledOff > 0) print(`Called off ${amount(calledOff, 'planned pause')}.`);
  const next = schedule.nextAt ? when(schedule.nextAt, schedule.timezone) : 'no further occurrence';
  print(`${before.paused ? `Resumed ${name}` : `${name} was not paused`}. Next: ${next}`);
  printPlanned(schedule);
  if (schedule.plannedPauses.length > 0) print(`To call that off: ${programName()} resume ${name} --planned`);
}

function printPlanned(schedule: ScheduleView): void {
  const { name, plannedPauses, timezone } = schedule;
  for (const each of plannedPauses) print(`${name} will be paused ${pauseInWords(each, timezone)}`);
  printSkipped(schedule);
}

/** Warns of what a planned pause will skip. Those occurrences never become unresolved, so no later warning comes. */
function printSkipped({ name, plannedPauses, timezone }: ScheduleView): void {
  for (const { firstSkipped } of plannedPauses)
    if (firstSkipped)
      print(
        styled(
          'yellow',
          `  The first occurrence of ${name} that is skipped is ${when(firstSkipped, timezone)}`,
        ),
      );
}
