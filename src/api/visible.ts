import { hideCredentials } from '../actions/credentials.ts';
import type { Caller } from '../model/token.ts';
import type { Schedule } from '../scheduler/definition.ts';

/** Only admins are shown a schedule's literal credentials. */
export function visibleTo<Visible extends Schedule>({ role }: Caller, schedule: Visible): Visible {
  return role === 'admin'
    ? schedule
    : { ...schedule, action: hideCredentials(schedule.action), alerts: hiddenAlerts(schedule.alerts) };
}

/** Nothing in the shape of a routing key shows that it is a credential. */
function hiddenAlerts(alerts: Schedule['alerts']): Schedule['alerts'] {
  return alerts && { ...hideCredentials(alerts), pagerduty: hideCredentials(alerts.pagerduty, 'key') };
}
