import { isFields } from '../../model/is-fields.ts';
import { describeFieldError, type FieldError, Refusal, refuseFields } from '../../model/refusal.ts';
import { definitionIn, TIMINGS } from '../../model/schedule.ts';
import { differences } from '../../scheduler/control/difference.ts';
import { withoutDefaults } from '../../scheduler/defaults.ts';
import type { Schedule } from '../../scheduler/definition.ts';
import { ACTION_INPUTS, type Input, OTHER_INPUTS, TIMING_INPUTS } from './inputs.ts';
import { line, type Notation, yaml } from './text.ts';

/** What the form holds, by input. Nothing that is shown in it is ever dropped: it is saved, or refused. */
export type Values = Record<string, string>;

type Fields = Record<string, unknown>;
type Placed = Input & { name: string; path: string; notation: Notation };

const [TIMING, ACTION, OTHER] = [TIMING_INPUTS, ACTION_INPUTS, OTHER_INPUTS].map((inputs) =>
  Object.entries<Input>(inputs).map(([name, input]): Placed => ({
    name,
    path: name,
    notation: line,
    ...input,
  })),
) as [Placed[], Placed[], Placed[]];

export function valuesOf(schedule: Schedule): Values {
  const { action, timezone } = schedule;
  const values: Values = {
    timingKind: TIMINGS.find((kind) => schedule[kind] !== undefined)!,
    kind: action.type,
    action: yaml.show(action as never, timezone),
  };
  const { action: _, ...rest } = structuredClone({ ...withoutDefaults(schedule), timezone }) as Fields;
  moveToInputs(rest, [...TIMING, ...OTHER], values, timezone);
  if (Object.keys(rest).length > 0) values.more = yaml.show(rest as never, timezone);

  // The action is shown in its kind's inputs only if they can hold all of it. Otherwise it is shown as YAML.
  const left = { action: structuredClone(action) };
  moveToInputs(left, ACTION, values, timezone);
  const hasInputs = ACTION.some(({ when }) => when?.kind === action.type);
  return hasInputs && Object.keys(left.action).length === 1 ? values : { ...values, kind: 'yaml' };
}

/** The schedule that the form describes, as yet unchecked. `stored` is the one that is being edited. */
export function scheduleFrom(values: Values, stored?: Schedule): Fields {
  const errors: FieldError[] = [];
  const more = read('more', yaml, values, errors) ?? {};
  if (!isFields(more)) errors.push({ field: 'more', message: 'must be fields, as in "timeout: 10m"' });
  const schedule = isFields(more) ? more : {};
  if ('action' in schedule) errors.push({ field: 'more', message: 'action: give it under "Action" above' });
  const definition = definitionIn(schedule);
  for (const field of Object.keys(schedule))
    if (!(field in definition))
      errors.push({
        field: 'more',
        message: `${field}: is no part of a definition, so it cannot be set here`,
      });
  if (stored && stored.action.type === values.kind && valuesOf(stored).kind === 'yaml')
    errors.push({
      field: 'action',
      message: 'this action has fields that these inputs cannot hold; edit it as YAML',
    });
  schedule.action = actionFrom(values, errors);
  fill(schedule, [...TIMING, ...OTHER], values, errors, stored);
  if (errors.length > 0) throw refuseFields(errors);
  return schedule;
}

/** Reads only the timing, for the preview. Mistakes in the rest of the form are ignored. */
export function timingFrom(values: Values): Fields {
  const more = read('more', yaml, values, []);
  const timing = Object.fromEntries(
    Object.entries(isFields(more) ? more : {}).filter(([field]) => field in TIMING_INPUTS),
  );
  fill(timing, TIMING, values, []);
  return timing;
}

export function actionFrom(values: Values, errors: FieldError[]): unknown {
  if (values.kind === 'yaml') return read('action', yaml, values, errors);
  const schedule = { action: { type: values.kind } };
  fill(schedule, ACTION, values, errors);
  return schedule.action;
}

/** Assigns each error to the input that it is about. If a field has no input, the error's message names the field. */
export function errorsByInput(errors: FieldError[], values: Values): FieldError[] {
  const inputs = [...TIMING, ...ACTION, ...OTHER].filter((input) => counts(input, values));
  const more = read('more', yaml, values, []);
  const messages = new Map<string, string[]>();
  for (const error of errors) {
    const { field } = error;
    const own = inputs.find(({ path }) => `${field}.`.startsWith(`${path}.`) || field.startsWith(`${path}[`));
    const [name, message] =
      own && valueAt(more, own.path) === undefined
        ? [own.name, error.message]
        : [
            fallbackFor(field, values, more),
            /^(more|action)$/.test(field) ? error.message : describeFieldError(error),
          ];
    messages.getOrInsert(name, []).push(message);
  }
  return [...messages].map(([field, all]) => ({ field, message: all.join('; ') }));
}

function fallbackFor(field: string, values: Values, more: unknown): string {
  if (valueAt(more, field) === undefined && TIMINGS.some((kind) => kind === field))
    return values.timingKind ?? 'cron';
  if (!field.startsWith('action')) return 'more';
  return ACTION.find((input) => counts(input, values) && !input.choices)?.name ?? 'action';
}

function counts({ when = {} }: Input, values: Values): boolean {
  return Object.entries(when).every(([name, value]) => values[name] === value);
}

/** Moves fields out of `fields` and into `values`. A field is moved only if its input can hold it exactly. */
function moveToInputs(fields: Fields, inputs: Placed[], values: Values, timezone: string): void {
  for (const input of inputs) {
    const value = valueAt(fields, input.path);
    if (value === undefined || !counts(input, values)) continue;
    const text = input.notation.show(value as never, timezone);
    if (!holds(input, text, value)) continue;
    values[input.name] = text;
    remove(fields, input.path.split('.'));
  }
}

function holds({ name, notation, choices }: Placed, text: string, value: unknown): boolean {
  // A browser changes line ends, and drops them from an input of one line.
  if ((notation.lines ? /[\r\0]/ : /[\r\n\0]/).test(text) || (choices && !choices.includes(text)))
    return false;
  return (
    notation.standsFor?.(value) ?? differences(read(name, notation, { [name]: text }, []), value).length === 0
  );
}

function fill(
  fields: Fields,
  inputs: Placed[],
  values: Values,
  errors: FieldError[],
  stored?: Schedule,
): void {
  for (const input of inputs.filter((each) => counts(each, values))) {
    const { name, path, notation, label } = input;
    const value = read(name, notation, values, errors, path);
    if (value === undefined) continue;
    const keys = path.split('.');
    const parent = keys
      .slice(0, -1)
      .reduce<unknown>((above, key) => isFields(above) && (above[key] ??= {}), fields);
    if (!isFields(parent) || parent[keys.at(-1)!] !== undefined) {
      errors.push({
        field: 'more',
        message: `${path}: is also given above, under "${label}"; keep one of the two`,
      });
      continue;
    }
    // An input shows `["a"]` and `"a"` alike. Keep the stored list, so that saving does not count as an edit.
    const old = valueAt(stored, path);
    const isSameList = notation.standsFor && Array.isArray(old) && old.length === 1 && old[0] === value;
    parent[keys.at(-1)!] = isSameList ? old : value;
  }
}

function read(name: string, notation: Notation, values: Values, errors: FieldError[], field = name): unknown {
  try {
    return values[name]?.trim() ? notation.read(values[name]) : undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    errors.push({ field, message: error.message });
    return undefined;
  }
}

function valueAt(root: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => (isFields(value) ? value[key] : undefined), root);
}

/** Removes the field at a path, and any parent that is left empty. */
function remove(fields: Fields, [key, ...below]: string[]): void {
  const inner = fields[key!] as Fields;
  if (below.length > 0) remove(inner, below);
  if (below.length === 0 || Object.keys(inner).length === 0) delete fields[key!];
}
