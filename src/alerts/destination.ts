import { hash } from 'node:crypto';
import type { AlertRules } from '../model/schedule.ts';
import type { Posting } from '../store/alerts/outbox.ts';
import type { Notice } from './notice.ts';

export const CHANNELS = ['webhook', 'slack', 'teams', 'discord', 'pagerduty', 'mail'] as const;
export type Channel = (typeof CHANNELS)[number];

/** Where notices go. With no `address`, the delivering instance uses its own setting for that channel. */
export interface Destination {
  channel: Channel;
  address?: string;
}

/**
 * A notice goes to the schedule's own channels and to the channels for all schedules. Output goes only to the
 * schedule's own channels if it has any, as with cron's MAILTO. PagerDuty never gets output, and is the only
 * channel that gets `resolved`.
 */
export function destinationsOf(
  type: Notice['type'],
  rules: AlertRules | undefined,
  forAll: string[],
): Destination[] {
  const own = CHANNELS.flatMap((channel) =>
    rules?.[channel] ? [{ channel, address: String(rules[channel]) }] : [],
  );
  const shared = CHANNELS.filter((channel) => forAll.includes(channel)).map((channel) => ({ channel }));
  const wanted = ({ channel }: Destination): boolean =>
    channel === 'pagerduty' ? type !== 'output' : type !== 'resolved';
  const ownOnly = rules?.defaults === false || (type === 'output' && own.some(wanted));
  return (ownOnly ? own : [...shared, ...own]).filter(wanted);
}

/** Names a destination without its URL's path, which is often its credential. */
export function labelOf({ channel, address }: Destination): string {
  if (address === undefined) return channel;
  if (channel === 'pagerduty') return `${channel} ${hash('sha256', address).slice(0, 6)}`;
  return `${channel} ${channel === 'mail' ? address : (URL.parse(address)?.host ?? address.replace(/\}\}.*/s, '}}'))}`;
}

/** An outbox stores the address under the name `target`. */
export function destinationIn(json: string): Destination {
  const { channel, target } = JSON.parse(json) as { channel: Channel; target?: string };
  return { channel, address: target };
}

export function outboxOf(destination: Destination): Omit<Posting, 'notices'> {
  const json = JSON.stringify({ channel: destination.channel, target: destination.address });
  const needs =
    destination.address === undefined ? destination.channel : destination.channel === 'mail' ? 'smtp' : '';
  // Through UTF-8 and back, so that no lone surrogate reaches a script.
  return {
    id: hash('sha256', json).slice(0, 16),
    destination: json,
    label: Buffer.from(labelOf(destination)).toString(),
    needs,
  };
}
