import { scheduleOf } from '../model/occurrence-id.ts';
import { peekEvents } from '../store/alerts/events.ts';
import { isLive, loadSchedules } from '../store/schedules/load.ts';
import { type Posting, postNoticesScript } from '../store/alerts/outbox.ts';
import { readRecords } from '../store/history/records.ts';
import type { Store } from '../store/store.ts';
import { destinationsOf, outboxOf } from './destination.ts';
import { noticeOf } from './notice.ts';

const PORTION = 500;

/** Turns a portion of the store's events into notices in outboxes. Returns whether there may be more. */
export async function routeEvents(
  store: Store,
  own: string[],
  publicUrl: string | undefined,
): Promise<boolean> {
  const { events, channels } = await peekEvents(store, own, PORTION);
  if (events.length === 0) return false;
  const subjects = events.map(({ subject }) => (subject.includes('@') ? subject : ''));
  const { entries } = await loadSchedules(store, subjects.map(scheduleOf));
  const destinations = events.map(({ type }, index) =>
    destinationsOf(type, entries[index]!.row?.definition.alerts, channels),
  );
  const records = destinations.some(({ length }) => length > 0)
    ? await readRecords(store, subjects, true)
    : [];

  const postings = new Map<string, Posting>();
  for (const [index, event] of events.entries()) {
    const entry = entries[index];
    for (const destination of destinations[index]!) {
      const notice = noticeOf(event, {
        schedule: isLive(entry) ? entry : undefined,
        occurrence: records[index]?.occurrence,
        unresolved: entry?.state?.unresolved,
        publicUrl,
      });
      const outbox = outboxOf(destination);
      if (!postings.has(outbox.id)) postings.set(outbox.id, { ...outbox, notices: [] });
      postings.get(outbox.id)!.notices.push(JSON.stringify(notice));
    }
  }
  await store.run(postNoticesScript, {
    events: { first: events[0]!.number, count: events.length },
    postings: [...postings.values()],
  });
  return events.length === PORTION;
}
