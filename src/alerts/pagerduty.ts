import type { IncidentMemory, Incidents } from '../store/alerts/outbox.ts';
import type { DeliveryFailure } from './delivery-failure.ts';
import { composeMessage, type Message } from './message.ts';
import type { Notice } from './notice.ts';

// PagerDuty's Events API v2. A schedule has one incident, which lasts until the schedule has nothing unresolved.

const EVENTS_URL = 'https://events.pagerduty.com/v2/enqueue';
/** More than this many become one incident. Nobody wants a thousand pages, and a key takes about 120 calls a minute. */
const MOST_APART = 10;
const LONGEST = { summary: 1024, details: 20_000 };

type Send = (event: object) => Promise<DeliveryFailure | undefined>;

/** An address is a routing key, or the URL of the Events API with `routing_key` in its query. */
export function pagerDutyUrl(address: string): URL {
  return URL.parse(address) ?? new URL(`${EVENTS_URL}?routing_key=${encodeURIComponent(address)}`);
}

/** Sends the events that a message amounts to. `store` keeps the incidents of two installations apart. */
export async function tellPagerDuty(
  message: Message,
  send: Send,
  { store, memory }: { store: string; memory?: IncidentMemory },
): Promise<DeliveryFailure | undefined> {
  const keyOf = (subject: string): string => `cronce/${store}/${subject}`;
  const latest = new Map(message.notices.filter(isNews).map((notice) => [subjectOf(notice), notice]));
  const ended = new Set([...latest].flatMap(([subject, notice]) => (endsTrouble(notice) ? subject : [])));
  const open: Incidents =
    (await memory?.read()) ?? Object.fromEntries([...ended].map((each) => [keyOf(each), [each]]));

  const troubles = [...latest].filter(([subject, { type }]) => type === 'test' || !ended.has(subject));
  const groups = troubles.length > MOST_APART ? [troubles] : troubles.map((trouble) => [trouble]);
  const triggers = groups.map((group) => {
    const [told, subjects] = [
      composeMessage(group.map(([, notice]) => notice)),
      group.map(([subject]) => subject),
    ];
    const key = keyOf(group.length > 1 ? told.id : subjects[0]!);
    // Only schedules are tracked. cronce may never see other trouble end, so a person resolves those incidents.
    const tracked = group.flatMap(([subject, { schedule }]) => (schedule ? subject : []));
    if (tracked.length > 0) open[key] = tracked;
    return trigger(key, told);
  });
  if (message.notices.length === 0) triggers.push(trigger(keyOf(message.id), message));

  // Store the incidents before triggering them, so that cronce knows of every incident that is open.
  await memory?.write(open);
  let failure: DeliveryFailure | undefined;
  for (const event of triggers) failure ??= await send(event);
  for (const [key, subjects] of Object.entries(open)) {
    const left = subjects.filter((subject) => !ended.has(subject));
    if (left.length > 0) open[key] = left;
    else if (!(failure ??= await send({ event_action: 'resolve', dedup_key: key }))) delete open[key];
  }
  await memory?.write(open);
  return failure;
}

/** A recovery that leaves something unresolved changes nothing for an incident. */
function isNews({ type, unresolved }: Notice): boolean {
  return type !== 'recovered' || !unresolved;
}

function endsTrouble({ type }: Notice): boolean {
  return ['recovered', 'resolved', 'resumed', 'test'].includes(type);
}

function subjectOf({ id, type, schedule, pool, calendar, instance }: Notice): string {
  if (type === 'test') return id;
  if (schedule) return `schedule/${schedule}`;
  return instance ? `instance/${instance}` : [type, pool, calendar].filter(Boolean).join('/');
}

function trigger(key: string, { subject, body, link, notices: [first] }: Message): object {
  const summary = [subject, first?.summary === subject && first.reason].filter(Boolean).join(': ');
  // PagerDuty may count its limit in bytes. Three are left for the replacement of a character that is cut in half.
  const cut = (text: string, bytes: number): string => Buffer.from(text).toString('utf8', 0, bytes - 3);
  return {
    event_action: 'trigger',
    dedup_key: key,
    payload: {
      summary: cut(summary, LONGEST.summary),
      source: 'cronce',
      severity: first?.type === 'test' ? 'info' : 'error',
      custom_details: { text: cut(body, LONGEST.details) },
    },
    links: link ? [{ href: link, text: 'Open in cronce' }] : undefined,
  };
}
