import { relative } from '../../model/words.ts';
import { formatIn } from '../../timing/instant.ts';
import type { PageRequest } from '../page-request.ts';
import type { Markup } from './layout.tsx';

interface TimeProps {
  at: string;
  request: Pick<PageRequest, 'zone' | 'now'>;
  /** The schedule's zone. */
  timezone?: string;
}

/** In the viewer's zone, and in the schedule's too where its clocks show something else. */
function inBothZones({ at, request: { zone }, timezone = zone }: TimeProps): string[] {
  const [own, theirs] = [zone, timezone].map((name) => formatIn(name, Date.parse(at)));
  return own === theirs ? [`${own} ${timezone}`] : [`${theirs} ${timezone}`, `${own} ${zone}`];
}

/** How long ago, or how soon. */
export function Ago(props: TimeProps): Markup {
  return (
    <time datetime={props.at} title={inBothZones(props).join('\n')}>
      {relative(Date.parse(props.at), props.request.now)}
    </time>
  );
}

export function When(props: TimeProps): Markup {
  const [first, second] = inBothZones(props);
  return (
    <>
      <time datetime={props.at}>{first}</time>
      <small>{[second, relative(Date.parse(props.at), props.request.now)].filter(Boolean).join(' · ')}</small>
    </>
  );
}
