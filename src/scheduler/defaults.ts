import { type Definition, defaultStartWithin, FIELD_DEFAULTS, definitionIn } from '../model/schedule.ts';
import { defaultRecovery } from '../timing/recovery.ts';

/** A schedule as a person would write it, with its action last. */
export function withoutDefaults(schedule: Definition): Record<string, unknown> {
  const { action, ...fields } = definitionIn(schedule);
  const defaults: Record<string, unknown> = {
    ...FIELD_DEFAULTS,
    startWithin: defaultStartWithin(schedule),
    recovery: defaultRecovery(schedule),
  };
  const given = Object.entries(fields).filter(
    ([field, value]) => JSON.stringify(value) !== JSON.stringify(defaults[field]),
  );
  return { ...Object.fromEntries(given), action };
}
