import { toIso } from '../model/iso.ts';
import { amount, OUTLOOK, SAFETY } from '../model/words.ts';
import type { Notice } from './notice.ts';

/** Limits for a digest: the notices in a webhook's payload, the causes listed, and the names for each cause. */
const MOST_IN_PAYLOAD = 1000;
const MOST_CAUSES = 10;
const MOST_NAMES = 8;

/** What is sent for everything that one destination is owed: one notice, or a digest of them. */
export interface Message {
  /** The same when the same notices are sent again. */
  id: string;
  subject: string;
  /** Plain text. */
  body: string;
  link?: string;
  payload: object;
  notices: Notice[];
}

export function composeMessage(notices: Notice[], omitted = 0): Message {
  const [first, last] = [notices[0]!, notices.at(-1)!];
  if (notices.length === 1 && omitted === 0)
    return {
      id: first.id,
      subject: first.summary,
      body: describe(first),
      link: first.link,
      payload: first,
      notices,
    };

  const id = `digest${first.id.slice('notice'.length)}-${notices.length}`;
  const counts = Object.fromEntries(
    [...Map.groupBy(notices, ({ type }) => type)].map(([type, group]) => [type, group.length]),
  );
  const parts = Object.entries(counts).map(([type, count]) => `${amount(count)} ${type.replace('_', ' ')}`);
  const subject = `${amount(notices.length + omitted)} notices: ${parts.join(', ')}${omitted > 0 ? `, and ${amount(omitted)} more` : ''}`;
  const link = notices.find((notice) => notice.link)?.link?.replace(/occurrences\/[^/]*$/, '');
  const payload = {
    id,
    type: 'digest',
    at: last.at,
    summary: subject,
    count: notices.length + omitted,
    counts,
    link,
    notices: notices.slice(0, MOST_IN_PAYLOAD),
  };
  return {
    id,
    subject,
    body: [...digestOf(notices), link].filter(Boolean).join('\n\n'),
    link,
    payload,
    notices,
  };
}

/** The message for an outbox that has no notices left, only a count of those that it has omitted since `since`. */
export function composeOmitted(omitted: number, since: number): Message {
  const [id, subject] = [`digest-${since}-omitted`, `${amount(omitted, 'more notice')} did not fit`];
  const payload = {
    id,
    type: 'digest',
    at: toIso(since),
    summary: subject,
    count: omitted,
    counts: {},
    notices: [],
  };
  return {
    id,
    subject,
    body: 'Too many notices came at once. The status and the history show what happened.',
    payload,
    notices: [],
  };
}

function describe(notice: Notice): string {
  const { occurrence, outcome, reason, code, effect, lastSuccessAt, nextAt, unresolved, output, link } =
    notice;
  return [
    occurrence && `${occurrence} ${outcome ?? 'has been trimmed'}${reason ? `: ${reason} [${code}]` : ''}`,
    !occurrence && reason,
    notice.class && `Class ${notice.class}. ${OUTLOOK[notice.class]}`,
    effect && `Effect ${effect}. ${SAFETY[effect]}`,
    occurrence && `Last success: ${lastSuccessAt ?? 'none yet'}. Next firing: ${nextAt ?? 'none'}.`,
    unresolved &&
      `Unresolved: ${amount(unresolved)}. Run them with "cronce catch-up", or close them with "cronce ack".`,
    link,
    output && `\n${output}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function digestOf(notices: Notice[]): string[] {
  // A few notices are each shown in full and in order, so that a recovery follows the failure that it ends.
  if (notices.length <= MOST_CAUSES) return notices.map((notice) => `${notice.summary}\n${describe(notice)}`);
  const causes = [
    ...Map.groupBy(
      notices,
      ({ type, code, class: failureClass, effect }) => `${type} ${code} ${failureClass} ${effect}`,
    ).values(),
  ];
  const told = causes.slice(0, MOST_CAUSES).map((group) => {
    const names = group.slice(1, MOST_NAMES).flatMap(({ schedule, pool }) => schedule ?? pool ?? []);
    const likewise =
      group.length > 1
        ? `\nLikewise ${amount(group.length - 1)} more: ${names.join(', ')}${group.length > MOST_NAMES ? ', …' : ''}`
        : '';
    return `${group[0]!.summary}\n${describe(group[0]!)}${likewise}`;
  });
  return causes.length > MOST_CAUSES
    ? [...told, `There are ${causes.length - MOST_CAUSES} further causes.`]
    : told;
}
