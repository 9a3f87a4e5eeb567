import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type Caller, mayOperate } from '../model/access.ts';
import { check } from '../model/check.ts';
import { parseDuration, SECOND } from '../model/duration.ts';
import { name } from '../model/fields.ts';
import { toIso } from '../model/iso.ts';
import { Refusal } from '../model/refusal.ts';
import { amount } from '../model/words.ts';
import { within } from '../process/deadline.ts';
import { Loop } from '../process/loop.ts';
import { requireOperable } from '../scheduler/control/permissions.ts';
import { unservedPools } from '../scheduler/control/status.ts';
import type { Engine } from '../scheduler/engine.ts';
import { remindScript, watchCalendarsScript, watchPoolsScript } from '../store/alerts/events.ts';
import {
  type Delivery,
  incidentsOf,
  OWED_FOR,
  postNoticesScript,
  reportDelivery,
  takeDeliveries,
} from '../store/alerts/outbox.ts';
import { reminderInterval } from '../store/format/lines.ts';
import { readTotals } from '../store/history/totals.ts';
import { Courier } from './courier.ts';
import type { DeliveryFailure } from './delivery-failure.ts';
import { destinationIn, destinationsOf, labelOf, outboxOf } from './destination.ts';
import { composeMessage, composeOmitted } from './message.ts';
import type { Notice } from './notice.ts';
import { routeEvents } from './route.ts';
import type { AlertSettings } from './settings.ts';
import { Watchdog } from './watchdog.ts';

const MOST_AT_ONCE = 20;
const MOST_REMINDERS = 500;
const STOP_LIMIT = 3 * SECOND;

export const alertTestRequest = z.strictObject({
  schedule: name.optional().describe("Tries this schedule's channels"),
});

export interface ChannelTest {
  channel: string;
  error?: string;
}

/** Sends alerts. Every instance takes part, and the store makes sure that only one of them sends each notice. */
export class Alerts {
  readonly #engine: Engine;
  readonly #settings: AlertSettings;
  readonly #courier: Courier;
  readonly #underWay = new Set<Promise<void>>();
  #loops: Loop[] = [];

  constructor(engine: Engine, settings: AlertSettings) {
    this.#engine = engine;
    this.#settings = settings;
    this.#courier = new Courier(engine.context.store, settings, engine.options);
  }

  async start(): Promise<void> {
    const { store, errors, lease } = this.#engine.context;
    const { publicUrl, heartbeatUrl, heartbeatInterval } = this.#settings;
    const watchdog = new Watchdog(this.#engine.context, this.#courier, publicUrl);
    if (this.#courier.own.includes('webhook')) await this.#courier.signingSecret().catch(errors.report);
    this.#loops = [
      new Loop(SECOND / 2, errors, async () => watchdog.watch(this.#engine.obstacle)),
      new Loop(SECOND / 2, errors, async () => {
        const more = await routeEvents(store, this.#courier.own, publicUrl);
        if (!more) await this.#deliverDue();
        return more;
      }),
      new Loop(SECOND, errors, async () => {
        const usual = reminderInterval(this.#settings.repeat);
        return (await store.run(remindScript, { usual, limit: MOST_REMINDERS })) === MOST_REMINDERS;
      }),
      // A pool must be unserved for a whole lease, so that its only instance can restart without an alarm.
      new Loop(lease / 3, errors, async () => {
        const unserved = unservedPools(await readTotals(store));
        await store.run(watchPoolsScript, { unserved, patience: lease });
        await store.run(watchCalendarsScript, {});
      }),
      ...(heartbeatUrl
        ? [new Loop(parseDuration(heartbeatInterval), errors, () => this.#beat(heartbeatUrl))]
        : []),
    ];
  }

  /** Sends the notices that the shutdown caused. Undelivered ones wait for another instance or the next start. */
  async stop(): Promise<void> {
    if (this.#loops.length > 0)
      await within(STOP_LIMIT, this.#finish().catch(this.#engine.context.errors.report));
    await this.#courier.close();
  }

  async #finish(): Promise<void> {
    await Promise.all(this.#loops.map((loop) => loop.stop()));
    await Promise.all(this.#underWay);
    while (await routeEvents(this.#engine.context.store, this.#courier.own, this.#settings.publicUrl));
    await this.#deliverDue(true);
    await Promise.all(this.#underWay);
  }

  async test(input: unknown, caller: Caller): Promise<ChannelTest[]> {
    const { schedule } = check(alertTestRequest, input);
    if (schedule === undefined && !mayOperate(caller, undefined))
      throw new Refusal(
        'forbidden',
        'an editor may test only the channels of its own schedules; give a schedule',
      );
    await requireOperable(this.#engine.context.store, caller, schedule);
    const rules =
      schedule === undefined ? undefined : (await this.#engine.control.schedules.get(schedule)).alerts;
    const { publicUrl: link, heartbeatUrl } = this.#settings;
    const notice: Notice = {
      id: `notice-test-${randomUUID()}`,
      type: 'test',
      at: toIso(Date.now()),
      summary: 'This is a test of alerts from cronce',
      schedule,
      link,
    };
    const tests = destinationsOf('test', rules, this.#courier.own).map(async (destination) => ({
      channel: labelOf(destination),
      error: (await this.#courier.deliver(destination, composeMessage([notice])))?.error,
    }));
    if (heartbeatUrl && !schedule)
      tests.push(
        this.#courier.ping(heartbeatUrl).then((failure) => ({ channel: 'heartbeat', error: failure?.error })),
      );
    return Promise.all(tests);
  }

  /** Returns the generated signing secret. A secret that was configured for the instance is never revealed. */
  async generatedSecret(): Promise<string> {
    if (this.#settings.secret)
      throw new Refusal('not_found', 'notices are signed with the secret in CRONCE_ALERT_SECRET');
    return this.#courier.signingSecret();
  }

  /** Deliveries run in parallel, so that a channel that hangs holds up no other. */
  async #deliverDue(withoutGathering = false): Promise<void> {
    const { store, errors } = this.#engine.context;
    const limit = MOST_AT_ONCE - this.#underWay.size;
    for (const delivery of await takeDeliveries(store, {
      own: this.#courier.own,
      holder: randomUUID(),
      limit,
      withoutGathering,
    })) {
      const delivering: Promise<void> = this.#deliver(delivery)
        .catch(errors.report)
        .finally(() => this.#underWay.delete(delivering));
      this.#underWay.add(delivering);
    }
  }

  async #deliver(delivery: Delivery): Promise<void> {
    const { store, log } = this.#engine.context;
    const destination = destinationIn(delivery.destination);
    const notices = delivery.notices.map((json) => JSON.parse(json) as Notice);
    const { omitted, since } = delivery;
    const message = notices.length > 0 ? composeMessage(notices, omitted) : composeOmitted(omitted, since);
    const removed = destination.address === undefined && !this.#courier.own.includes(destination.channel);
    const failure: DeliveryFailure | undefined = removed
      ? { error: 'no instance has that channel any more' }
      : await this.#courier.deliver(destination, message, incidentsOf(store, delivery));
    if (!failure) return reportDelivery(store, delivery);

    const cutoff = store.clock.now() - OWED_FOR;
    const isOwed = (at: number): boolean => !removed && Math.max(at, since) >= cutoff;
    const firstOwed = notices.findIndex(({ at }) => isOwed(Date.parse(at)));
    const givenUp = firstOwed < 0 ? notices.length : firstOwed;
    const tell = (what: string, count: number): void =>
      log.error(`${what} ${amount(count, 'notice')} for ${labelOf(destination)}: ${failure.error}`);
    if (firstOwed < 0 && !isOwed(since)) {
      tell('gave up on', givenUp + omitted);
      return reportDelivery(store, delivery);
    }
    if (givenUp > 0) tell('gave up on', givenUp);
    tell('could not deliver, and still owes,', notices.length - givenUp + omitted);
    if (!failure.refused) return reportDelivery(store, delivery, failure, givenUp);

    // Each refused recipient gets a separate outbox, so that the other recipients are not mailed again.
    const postings = failure.refused.map((address) => ({
      ...outboxOf({ channel: 'mail', address }),
      notices: delivery.notices.slice(givenUp),
      omitted,
    }));
    await store.run(postNoticesScript, { postings });
    await reportDelivery(store, delivery);
  }

  /** Sends a heartbeat only if an occurrence could really be claimed, because a missing heartbeat is the alarm. */
  async #beat(url: string): Promise<void> {
    if (!(await this.#engine.canClaim())) return;
    const failure = await this.#courier.ping(url);
    if (failure) throw new Refusal('unavailable', `the heartbeat was not delivered: ${failure.error}`);
  }
}
