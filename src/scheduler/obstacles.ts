import type { Action } from '../actions/kinds.ts';
import { missingHandler } from '../actions/parts.ts';
import { nearPlaceholder } from '../actions/placeholders.ts';
import { amount } from '../model/words.ts';
import type { Schedule } from './definition.ts';

type Profiles = { pools: string[]; handlers: string[] }[];

/** What is known of the running instances. A `Status` fits this type. */
export interface Surroundings {
  instances?: Profiles;
  alerts?: { smtp: boolean };
}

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
export function obstaclesTo({ enabled, pool, action, alerts }: Schedule, known: Surroundings): string[] {
  if (!enabled) return [];
  const unserved = known.instances && whyUnserved(pool, action, known.instances);
  const stray = action.type === 'handler' ? undefined : nearPlaceholder(JSON.stringify(action));
  return [
    unserved && `${unserved}, so it would be missed`,
    stray &&
      `${stray} is sent as it is; the placeholders are {{scheduledFor}}, {{scheduledDate}} and {{secret.NAME}}`,
    alerts?.mail &&
      known.alerts?.smtp === false &&
      'no instance has CRONCE_SMTP_URL, so its alerts cannot be mailed',
  ].filter((obstacle) => typeof obstacle === 'string');
}

const MOST_WARNINGS = 20;

/** A line for each obstacle, however many schedules have it. */
export function warningsFor(schedules: Schedule[], known: Surroundings): string[] {
  const found = schedules.flatMap((schedule) =>
    obstaclesTo(schedule, known).map((cause) => ({ cause, name: schedule.name })),
  );
  return [...Map.groupBy(found, ({ cause }) => cause)]
    .slice(0, MOST_WARNINGS)
    .map(
      ([cause, group]) =>
        `${group[0]!.name}${group.length > 1 ? ` and ${amount(group.length - 1)} more` : ''}: ${cause}`,
    );
}
