import type { Action } from '../actions/kinds.ts';
import { missingHandler } from '../actions/parts.ts';
import type { Schedule } from './definition.ts';

type Profiles = { pools: string[]; handlers: string[] }[];

/** Why none of some instances can start an action in a pool, if none can. */
export function whyUnserved(pool: string, action: Action, instances: Profiles): string | undefined {
  const serving = instances.filter(({ pools }) => pools.includes(pool));
  if (serving.length === 0) return `no instance serves the pool "${pool}"`;
  const lacking = serving.map(({ handlers }) => missingHandler(action, handlers));
  return lacking.every(Boolean)
    ? `no instance serving the pool "${pool}" has the handler "${lacking[0]}"`
    : undefined;
}

/** What would go wrong if a schedule fell due now, so that a typo is found today and not on the night. */
export function obstaclesTo(
  { enabled, pool, action, alerts }: Schedule,
  status: { instances: Profiles; alerts: { smtp: boolean } },
): string[] {
  if (!enabled) return [];
  const unserved = whyUnserved(pool, action, status.instances);
  return [
    ...(unserved ? [`${unserved}, so it would be missed`] : []),
    ...(alerts?.mail && !status.alerts.smtp
      ? ['no instance has CRONCE_SMTP_URL, so its alerts cannot be mailed']
      : []),
  ];
}
