import { check } from '../../model/check.ts';
import { toIso } from '../../model/iso.ts';
import { inField } from '../../model/refusal.ts';
import { describeTiming } from '../../timing/describe.ts';
import { parseInstant } from '../../timing/instant.ts';
import { nextInstants, timingOf } from '../../timing/timing.ts';
import { previewQuery } from './requests.ts';

export interface Preview {
  description: string;
  times: string[];
}

export function preview(query: unknown, now: number): Preview {
  const { cron, timezone, after, count } = check(previewQuery, query);
  const from = after === undefined ? now : inField('after', () => parseInstant(after, timezone));
  const times = nextInstants(timingOf({ cron, timezone, enabled: true }), from, count);
  return { description: describeTiming({ cron }), times: times.map(toIso) };
}
