import type { Occurrence, Outcome } from '../../model/occurrence.ts';
import type { Health } from '../../model/schedule.ts';
import type { ScheduleView } from '../../scheduler/control/view.ts';
import { formatIn } from '../../timing/instant.ts';
import { occurrencePath } from '../page-request.ts';
import type { Markup } from './layout.tsx';

type State = Outcome | Health | 'paused' | 'disabled' | 'waiting';

/** Each state has a sign as well as a colour, so that nobody has to rely on colour. */
const LOOKS: Record<State, [tone: string, sign: string]> = {
  succeeded: ['good', '✓'],
  healthy: ['good', '✓'],
  pending: ['busy', '…'],
  running: ['busy', '▸'],
  failed: ['bad', '✕'],
  unhealthy: ['bad', '✕'],
  missed: ['bad', '!'],
  lost: ['bad', '?'],
  degraded: ['warn', '!'],
  skipped: ['warn', '»'],
  cancelled: ['warn', '–'],
  paused: ['warn', '‖'],
  waiting: ['busy', '…'],
  disabled: ['idle', '–'],
};

export const STRIP_LENGTH = 14;

export function toneOf(state: State): string {
  return LOOKS[state][0];
}

export function Badge({ state }: { state: State }): Markup {
  const [tone, sign] = LOOKS[state];
  return (
    <span class={`badge ${tone}`}>
      <span aria-hidden="true">{sign}</span> {state}
    </span>
  );
}

export function Condition({
  schedule: { enabled, paused, waiting, health },
}: {
  schedule: ScheduleView;
}): Markup {
  const resting = !enabled ? 'disabled' : paused ? 'paused' : waiting && 'waiting';
  return (
    <>
      {(!resting || health !== 'healthy') && <Badge state={health} />} {resting && <Badge state={resting} />}
    </>
  );
}

/** Recent outcomes, oldest on the left. The keyboard skips these links, since the history lists the same records. */
export function Strip({ recent, zone }: { recent: Occurrence[]; zone: string }): Markup {
  const summary =
    recent.length > 0
      ? `Newest first: ${recent.map(({ outcome }) => outcome).join(', ')}`
      : 'No occurrence yet';
  return (
    <span class="strip">
      <span class="unseen">{summary}</span>
      {Array.from({ length: STRIP_LENGTH - recent.length }, () => (
        <i />
      ))}
      {recent.toReversed().map(({ id, outcome, scheduledFor, failure }) => (
        <a
          href={occurrencePath(id)}
          class={toneOf(outcome)}
          tabindex={-1}
          aria-hidden="true"
          title={`${formatIn(zone, Date.parse(scheduledFor))} ${zone}: ${outcome}${failure ? `, ${failure.reason}` : ''}`}
        >
          {outcome === 'succeeded' ? '' : LOOKS[outcome][1]}
        </a>
      ))}
    </span>
  );
}
