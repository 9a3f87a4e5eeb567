import { harmlessPartOf, mayHoldCredential, originOf } from '../actions/harmless.ts';
import { MASK } from '../actions/mask.ts';
import { type Caller, mayEdit } from '../model/access.ts';
import type { FieldChange } from '../model/audit.ts';
import type { Change } from '../model/schedule.ts';
import type { ScheduleView } from '../scheduler/control/view.ts';
import type { Schedule } from '../scheduler/definition.ts';

/** The text fields of `alerts` that are safe to show. The others are URLs and keys. */
const SHOWN = new Set(['mail', 'repeat']);

/** Only those who may edit a schedule are shown the parts of it that could hold a credential. */
export function visibleTo(caller: Caller, schedule: ScheduleView): ScheduleView {
  return mayEdit(caller, schedule.source) ? schedule : { ...masked(schedule), masked: true };
}

/** A schedule's name may once have had another owner, so each definition is masked according to its own source. */
export function visibleChange(caller: Caller, change: Change): Change {
  const { definition, source } = change;
  return definition && !mayEdit(caller, source)
    ? { ...change, definition: masked(definition as Schedule) }
    : change;
}

/** Masks the stored values in a dry run by a caller who may not edit. The new values came from that caller. */
export function withoutOldCredentials(changes: FieldChange[]): FieldChange[] {
  return changes.map((change) =>
    mayHoldCredential(change.field) && change.before !== undefined ? { ...change, before: MASK } : change,
  );
}

function masked<Visible extends Schedule>(schedule: Visible): Visible {
  return { ...schedule, action: harmlessPartOf(schedule.action), alerts: hiddenAlerts(schedule.alerts) };
}

function hiddenAlerts(alerts: Schedule['alerts']): Schedule['alerts'] {
  const hide = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(hide);
    return typeof value === 'string' ? originOf(value) : value;
  };
  const entries = Object.entries(alerts ?? {}).map(([field, value]) => [
    field,
    SHOWN.has(field) ? value : hide(value),
  ]);
  return alerts && (Object.fromEntries(entries) as Schedule['alerts']);
}
