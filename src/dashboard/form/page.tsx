import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { STATUS_OF } from '../../api/problem.ts';
import { mayEdit, notYours } from '../../model/access.ts';
import { check } from '../../model/check.ts';
import { Refusal, unlessAbsent } from '../../model/refusal.ts';
import { definitionIn } from '../../model/schedule.ts';
import { differences } from '../../scheduler/control/difference.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { scheduleSchema } from '../../scheduler/definition.ts';
import { type PageRequest, schedulePath } from '../page-request.ts';
import type { Markup } from '../parts/layout.tsx';
import { Conflict } from './conflict.tsx';
import { Form } from './form.tsx';
import { errorsByInput, scheduleFrom, type Values, valuesOf } from './values.ts';

export async function scheduleForm(request: PageRequest): Promise<Markup | Response> {
  const { control, param, query, caller, zone } = request;
  if (!param) {
    const [source = '', pool = ''] = [caller.permissions?.sources[0], caller.permissions?.pools[0]];
    const values = {
      timingKind: 'cron',
      cron: '0 9 * * MON-FRI',
      timezone: zone,
      kind: 'http',
      source,
      pool,
    };
    return <Form request={request} values={values} />;
  }
  const schedule = await control.schedules.get(param);
  requireEditable(request, schedule);
  // The revision goes in the URL. After Back, a browser refills a fresh page, and only the URL keeps the old revision.
  if (!query.revision) return request.goTo(`${schedulePath(param)}/edit?revision=${schedule.revision}`);
  return (
    <Form request={request} values={{ ...valuesOf(schedule), revision: query.revision }} stored={schedule} />
  );
}

export async function saveSchedule(request: PageRequest): Promise<Markup | Response> {
  const { control, param, form, caller } = request;
  const values: Values = param ? { ...form, name: param } : form;
  const stored = param ? await find(request, param) : undefined;
  if (stored) requireEditable(request, stored);
  try {
    // Creating never overwrites a schedule. An edit overwrites only the revision that the form showed.
    const expected = param && form.revision ? Number(form.revision) : undefined;
    const { schedule } = await control.schedules.put(
      scheduleFrom(values, stored),
      caller,
      (revision) => revision === expected,
    );
    return request.goTo(schedulePath(schedule.name));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.kind === 'precondition') return showConflict(request, values);
    request.context.status(STATUS_OF[error.kind] as ContentfulStatusCode);
    const refusal = new Refusal(error.kind, error.message, errorsByInput(error.errors, values));
    return <Form request={request} values={values} stored={stored} refusal={refusal} />;
  }
}

/** The form keeps what was typed, and is ready to be saved over what is stored now. */
async function showConflict(request: PageRequest, values: Values): Promise<Markup | Response> {
  const name = values.name!.trim();
  const stored = await find(request, name);
  if (stored) requireEditable(request, stored);
  const own = check(scheduleSchema, definitionIn(scheduleFrom(values, stored)));
  const changes = stored && differences(definitionIn(stored), own);
  // Nothing differs after a double click, because the first click has already saved the schedule.
  if (changes?.length === 0) return request.goTo(schedulePath(name));

  request.context.status(409);
  if (!request.param) {
    const taken = new Refusal('conflict', '', [{ field: 'name', message: 'is taken by another schedule' }]);
    return <Form request={request} values={values} refusal={taken} />;
  }
  const { items } = await request.control.schedules.changes(name, { limit: 100 });
  const change = items.find(({ definition, type }) => definition ?? type === 'deleted');
  return (
    <Form
      request={request}
      values={{
        ...values,
        revision: String(stored?.revision ?? ''),
        source: stored ? '' : (items.find(({ source }) => source)?.source ?? ''),
      }}
      stored={stored}
      conflict={<Conflict request={request} change={change} differences={changes} />}
    />
  );
}

function find({ control }: PageRequest, name: string): Promise<ScheduleView | undefined> {
  return control.schedules.get(name).catch(unlessAbsent);
}

/** The form shows a definition whole, credentials included. */
function requireEditable({ caller }: PageRequest, { name, source }: ScheduleView): void {
  if (!mayEdit(caller, source)) throw notYours(caller, `"${name}"`, source);
}
