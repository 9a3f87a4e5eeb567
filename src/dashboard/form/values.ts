import { parseDocument, stringify } from 'yaml';
import { parseHeaderLine } from '../../actions/http/header-line.ts';
import { listOf, TIMINGS } from '../../model/schedule.ts';
import { withoutDefaults } from '../../scheduler/defaults.ts';
import { type FieldError, messageOf, refuseFields } from '../../model/refusal.ts';
import { flawIn } from '../../model/yaml.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { dateIn, formatIn, parseInstant } from '../../timing/instant.ts';
import { zoneNamed } from '../../timing/zone.ts';

/** What the form holds. Common fields have their own inputs; every other is in `action` or `more`, as YAML. */
export type Values = Partial<Record<(typeof INPUTS)[number], string>>;

const INPUTS = [
  'name',
  'description',
  'tags',
  'timingKind',
  'timing',
  'timezone',
  'startAt',
  'endAt',
  'calendar',
  'roll',
  'businessDay',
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

const TIMING_INPUTS = ['startAt', 'endAt', 'calendar', 'roll', 'businessDay'] as const;

export function valuesOf(schedule: ScheduleView): Values {
  const { name, description, tags, timezone, action } = schedule;
  const timingKind = TIMINGS.find((kind) => schedule[kind] !== undefined)!;
  // A one-line input would drop a description's line ends.
  const inputs = [
    'name',
    'tags',
    'timezone',
    'action',
    ...TIMING_INPUTS,
    timingKind,
    ...(/^\s|\s$|[\r\n]/.test(description ?? '') ? [] : ['description']),
  ];
  const more = Object.entries(withoutDefaults(schedule)).filter(([field]) => !inputs.includes(field));
  const values = {
    name,
    description: inputs.includes('description') ? description : undefined,
    tags: tags.join(' '),
    timingKind,
    timing: timingKind === 'at' ? asLocal(schedule.at, timezone) : schedule[timingKind],
    timezone,
    startAt: asLocal(schedule.startAt, timezone),
    endAt: asLocal(schedule.endAt, timezone, 'end'),
    calendar: listOf(schedule.calendar).join(' '),
    roll: schedule.roll,
    businessDay: [schedule.businessDay ?? []].flat().join(' '),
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

export function timingFrom(values: Values): Record<string, unknown> {
  const { timingKind, timing = '', timezone, startAt, endAt, roll } = values;
  const oneOrMore = <Item>(items: Item[]): Item | Item[] | undefined => (items.length > 1 ? items : items[0]);
  const wordsIn = (text = ''): string[] => text.split(/[\s,]+/).filter(Boolean);
  const fields = {
    [TIMINGS.find((kind) => kind === timingKind) ?? 'cron']: timing,
    timezone: timezone?.trim() || 'UTC',
    startAt: startAt?.trim() || undefined,
    endAt: endAt?.trim() || undefined,
    calendar: oneOrMore(wordsIn(values.calendar)),
    roll: roll === 'skip' ? undefined : roll,
    businessDay: oneOrMore(
      wordsIn(values.businessDay).map((text) => (/^[-+]?\d+$/.test(text) ? Number(text) : text)),
    ),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** In the schedule's own zone, so that correcting the zone keeps the time of day. In UTC if that would be ambiguous. */
function asLocal(instant: string | undefined, timezone: string, edge?: 'end'): string | undefined {
  if (instant === undefined) return undefined;
  const at = Date.parse(instant);
  const [zone, date] = [zoneNamed(timezone), dateIn(timezone, at)];
  if (edge && parseInstant(date, timezone, edge) === at) return date;
  return at % 1000 === 0 && zone.instantsOf(zone.wallAt(at)).length === 1
    ? formatIn(timezone, at).slice(4)
    : instant;
}

/** The input that an error about a field belongs beside. */
export function inputFor(field: string, { kind }: Values): keyof Values {
  const [top = '', inner = ''] = field.split(/[.[]/);
  if ((TIMINGS as readonly string[]).includes(top)) return 'timing';
  if (top === 'action' && kind !== 'yaml')
    return INPUTS.find((input) => input === inner) ?? (kind === 'http' ? 'url' : 'command');
  return (
    (['name', 'description', 'tags', 'timezone', 'action', ...TIMING_INPUTS] as const).find(
      (input) => input === top,
    ) ?? 'more'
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
