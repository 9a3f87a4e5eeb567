import { parseDocument, stringify } from 'yaml';
import { parseHeaderLine } from '../../actions/http/header-line.ts';
import { TIMINGS } from '../../model/schedule.ts';
import { withoutDefaults } from '../../scheduler/defaults.ts';
import { type FieldError, messageOf, refuseFields } from '../../model/refusal.ts';
import { flawIn } from '../../model/yaml.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';

/** What the form holds. Common fields have their own inputs; every other is in `action` or `more`, as YAML. */
export type Values = Partial<Record<(typeof INPUTS)[number], string>>;

const INPUTS = [
  'name',
  'description',
  'tags',
  'timingKind',
  'timing',
  'timezone',
  'kind',
  'method',
  'url',
  'headers',
  'body',
  'command',
  'action',
  'more',
  'revision',
] as const;

export function valuesOf(schedule: ScheduleView): Values {
  const { name, description, tags, timezone, action } = schedule;
  const timingKind = TIMINGS.find((kind) => schedule[kind] !== undefined)!;
  // A one-line input would drop a description's line ends.
  const inputs = [
    'name',
    'tags',
    'timezone',
    'action',
    timingKind,
    ...(/^\s|\s$|[\r\n]/.test(description ?? '') ? [] : ['description']),
  ];
  const more = Object.entries(withoutDefaults(schedule)).filter(([field]) => !inputs.includes(field));
  const values = {
    name,
    description: inputs.includes('description') ? description : undefined,
    tags: tags.join(' '),
    timingKind,
    timing: schedule[timingKind],
    timezone,
    revision: String(schedule.revision),
    more: yaml(Object.fromEntries(more)),
  };

  // The simple inputs are used only where they would give the very same action back.
  const simple: Values =
    action.type === 'http'
      ? {
          kind: 'http',
          method: action.method,
          url: action.url,
          body: action.body,
          headers: Object.entries(action.headers ?? {})
            .map((header) => header.join(': '))
            .join('\n'),
        }
      : { kind: 'command', command: action.type === 'command' ? String(action.command) : '' };
  const faithful =
    JSON.stringify(actionFrom(simple, [])) === JSON.stringify(action) &&
    !/\r|^\n/.test(simple.body ?? simple.command ?? '');
  return { ...values, ...(faithful ? simple : { kind: 'yaml', action: yaml(action) }) };
}

/** The schedule that the form describes, as yet unchecked. */
export function scheduleFrom(values: Values): Record<string, unknown> {
  const errors: FieldError[] = [];
  const more = fromYaml(values.more, 'more', errors);
  if (typeof more !== 'object' || Array.isArray(more))
    errors.push({ field: 'more', message: 'must be fields, as in "timeout: 10m"' });
  const schedule = {
    ...(more as object),
    name: values.name?.trim(),
    ...(values.description?.trim() && { description: values.description.trim() }),
    tags: values.tags?.split(/[\s,]+/).filter(Boolean),
    ...timingFrom(values),
    action: actionFrom(values, errors),
  };
  if (errors.length > 0) throw refuseFields(errors);
  return schedule;
}

export function timingFrom({ timingKind, timing = '', timezone }: Values): Record<string, string> {
  return {
    [TIMINGS.find((kind) => kind === timingKind) ?? 'cron']: timing,
    timezone: timezone?.trim() || 'UTC',
  };
}

/** The input that an error about a field belongs beside. */
export function inputFor(field: string, { kind }: Values): keyof Values {
  const [top = '', inner = ''] = field.split(/[.[]/);
  if ((TIMINGS as readonly string[]).includes(top)) return 'timing';
  if (top === 'action' && kind !== 'yaml')
    return INPUTS.find((input) => input === inner) ?? (kind === 'http' ? 'url' : 'command');
  return (
    (['name', 'description', 'tags', 'timezone', 'action'] as const).find((input) => input === top) ?? 'more'
  );
}

function actionFrom(
  { kind, url, method, headers = '', body, command, action }: Values,
  errors: FieldError[],
): unknown {
  if (kind === 'yaml') return fromYaml(action, 'action', errors);
  if (kind === 'command') return { type: 'command', command };
  const lines = headers.split('\n').filter((line) => line.trim());
  const pairs = lines.map(parseHeaderLine);
  if (pairs.includes(undefined))
    errors.push({ field: 'action.headers', message: 'each line must look like "Name: value"' });
  return {
    type: 'http',
    url,
    method,
    headers: lines.length > 0 ? Object.fromEntries(pairs.filter(Boolean) as string[][]) : undefined,
    body: body || undefined,
  };
}

function fromYaml(text: string | undefined, field: string, errors: FieldError[]): unknown {
  try {
    const document = parseDocument(text ?? '');
    const flaw = flawIn(document);
    if (flaw) throw new Error(flaw.message);
    return (document.toJS() as unknown) ?? {};
  } catch (error) {
    errors.push({ field, message: messageOf(error).split(/:?\n/)[0]! });
    return {};
  }
}

function yaml(value: object): string {
  return Object.keys(value).length > 0 ? stringify(value, { lineWidth: 0 }) : '';
}
