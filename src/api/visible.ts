import { harmlessPartOf, originOf } from '../actions/harmless.ts';
import type { Caller } from '../model/token.ts';
import type { Schedule } from '../scheduler/definition.ts';

/** The other fields of `alerts` that have text are URLs and keys. */
const SHOWN = new Set(['mail', 'repeat']);

/** Only admins are shown the parts of a schedule that could hold a credential. */
export function visibleTo<Visible extends Schedule>({ role }: Caller, schedule: Visible): Visible {
  return role === 'admin'
    ? schedule
    : { ...schedule, action: harmlessPartOf(schedule.action), alerts: hiddenAlerts(schedule.alerts) };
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
