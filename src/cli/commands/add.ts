import { parseHeaderLines } from '../../actions/http/header-line.ts';
import type { ScheduleInput } from '../../api/operations.ts';
import { toIso } from '../../model/iso.ts';
import { inField, messageOf, Refusal } from '../../model/refusal.ts';
import { timingIn } from '../../model/schedule.ts';
import { describeSchedule } from '../../timing/describe.ts';
import { connect, type RemoteOptions } from '../connect.ts';
import { programName } from '../terminal.ts';
import { print, printJson, styled } from '../output/print.ts';
import { printPreview, printTimingChange, remarkOnObstacles, remarkOnSource } from '../output/schedule.ts';

interface ActionOptions {
  url?: string;
  method?: string;
  header?: string[];
  body?: string;
  command?: string;
  action?: string;
}

type AddOptions = RemoteOptions & ActionOptions & { tag?: string[]; replace?: boolean };

export async function add(name: string, program: string[], options: AddOptions): Promise<void> {
  const {
    server,
    dataDir,
    json,
    url,
    method,
    header,
    body,
    command,
    action,
    tag: tags,
    replace,
    ...fields
  } = options;
  const input = {
    name,
    tags,
    ...fields,
    action: actionFrom(program, { url, method, header, body, command, action }),
  };
  const client = await connect({ server, dataDir });
  const status = await client.status();
  const schedule = await client
    .put(input as ScheduleInput, replace ? {} : { ifRevision: null })
    .catch((error: unknown) => {
      const exists = error instanceof Refusal && error.kind === 'precondition';
      throw exists ? new Refusal('conflict', `"${name}" exists already; add --replace to replace it`) : error;
    });
  remarkOnObstacles([schedule], status);
  if (replace) remarkOnSource(schedule);
  if (json) return printJson(schedule);
  print(styled('bold', `${name}:`), describeSchedule(schedule));
  printTimingChange(schedule.timing, schedule.timezone, !schedule.timing?.before);
  const after = schedule.nextAt ? Date.parse(schedule.nextAt) - 1 : Date.now();
  const { calendarVersions: _, ...timing } = timingIn(schedule);
  printPreview(await client.preview({ ...timing, after: toIso(after), count: 3 }), schedule.timezone, after);
  if (schedule.paused)
    print(styled('yellow', `It is still paused; end that with: ${programName()} resume ${name}`));
}

function actionFrom(
  program: string[],
  { url, method, header, body, command, action }: ActionOptions,
): unknown {
  const given = [url, command, action, program[0]].filter((option) => option !== undefined);
  if (given.length !== 1) {
    throw new Refusal(
      'invalid',
      'give one action: --url, --command, --action, or a program after --. Quote a cron expression, or the shell expands each *',
    );
  }
  if (url !== undefined)
    return {
      type: 'http',
      url,
      method,
      headers: header && inField('--header', () => parseHeaderLines(header)),
      ...bodyFields(body, header),
    };
  if (method ?? header ?? body)
    throw new Refusal('invalid', '--method, --header and --body apply only together with --url');
  if (action === undefined) return { type: 'command', command: command ?? program };
  try {
    return JSON.parse(action);
  } catch (error) {
    throw new Refusal('invalid', `--action is not JSON: ${messageOf(error)}`);
  }
}

/** A body that is a JSON object, with no type given, is sent as JSON. */
function bodyFields(body: string | undefined, headers: string[] = []): object {
  try {
    if (body?.trimStart().startsWith('{') && !headers.some((line) => /^content-type:/i.test(line)))
      return { json: JSON.parse(body) as unknown };
  } catch {
    // It is text that merely starts with a brace.
  }
  return { body };
}
