import { randomBytes } from 'node:crypto';
import type { Dispatcher } from 'undici';
import { type HttpRequest, requestTo } from '../actions/http/request.ts';
import { exchangeWithin } from '../actions/http/exchange.ts';
import { signatureHeaders } from '../actions/http/signature.ts';
import type { ActionSettings } from '../actions/kind.ts';
import { mask } from '../actions/mask.ts';
import { Filler } from '../actions/placeholders.ts';
import { Secrets } from '../actions/secrets.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf } from '../model/refusal.ts';
import { type IncidentMemory, signingSecretScript } from '../store/alerts/outbox.ts';
import type { DeliveryFailure } from './delivery-failure.ts';
import type { Store } from '../store/store.ts';
import { forDiscord, forSlack, forTeams } from './chat.ts';
import { type Channel, CHANNELS, type Destination } from './destination.ts';
import type { Message } from './message.ts';
import { pagerDutyUrl, tellPagerDuty } from './pagerduty.ts';
import type { AlertSettings } from './settings.ts';

const LIMIT = 15 * SECOND;

const BODIES: Record<Exclude<Channel, 'mail' | 'pagerduty'>, (message: Message) => object> = {
  webhook: ({ payload }) => payload,
  slack: forSlack,
  teams: forTeams,
  discord: forDiscord,
};

/** Carries messages over each channel. It has its own connections, so it never holds up an action. */
export class Courier {
  /** What this instance is set up for: channels for all schedules, and `smtp`. */
  readonly own: string[];
  readonly #store: Store;
  readonly #settings: AlertSettings;
  readonly #host: ActionSettings;
  readonly #secrets: Secrets;
  #storedSecret: string | undefined;
  #dispatcher: Promise<Dispatcher> | undefined;

  constructor(store: Store, settings: AlertSettings, host: ActionSettings) {
    this.own = [...CHANNELS.filter((channel) => settings[channel]), ...(settings.smtpUrl ? ['smtp'] : [])];
    this.#store = store;
    this.#settings = settings;
    this.#host = host;
    this.#secrets = new Secrets(host.env, host.secretsDir);
  }

  /** Resolves to nothing if it was delivered. */
  deliver(
    { channel, address = String(this.#settings[channel]) }: Destination,
    message: Message,
    memory?: IncidentMemory,
  ): Promise<DeliveryFailure | undefined> {
    return this.#attempt(async (fill) => {
      if (channel === 'pagerduty') return this.#page(address, message, fill, memory);
      if (channel === 'mail') return this.#mail(address, message, fill);
      const body = JSON.stringify(BODIES[channel](message));
      const request = { ...requestToSecret(address, fill), method: 'POST', body };
      // Without `wait`, Discord answers before it knows whether it has accepted the message.
      if (channel === 'discord') request.url.searchParams.set('wait', 'true');
      const signature =
        channel === 'webhook' && signatureHeaders(await this.signingSecret(), message.id, body);
      return this.#send({
        ...request,
        headers: { ...request.headers, 'content-type': 'application/json', ...signature },
      });
    });
  }

  ping(url: string): Promise<DeliveryFailure | undefined> {
    return this.#attempt((fill) => this.#send({ ...requestToSecret(url, fill), method: 'GET' }));
  }

  async signingSecret(): Promise<string> {
    const { secret } = this.#settings;
    if (secret) return this.#filler().text(secret);
    // Remembered, so that a notice can be signed while Redis is away.
    const fresh = `whsec_${randomBytes(32).toString('base64')}`;
    return (this.#storedSecret ??= await this.#store.run(signingSecretScript, { fresh }));
  }

  async close(): Promise<void> {
    await (await this.#dispatcher)?.destroy();
  }

  /** Fills placeholders in addresses and settings only. Users' text in a message must never read a secret. */
  #filler(): Filler {
    return new Filler(
      { id: '', key: '', schedule: '', scheduledFor: Date.now(), timezone: 'UTC' },
      this.#secrets,
    );
  }

  async #attempt(
    send: (fill: Filler) => Promise<DeliveryFailure | undefined>,
  ): Promise<DeliveryFailure | undefined> {
    const fill = this.#filler();
    const failure = await send(fill).catch((error: unknown) => ({ error: messageOf(error) }));
    return failure && { ...failure, error: mask(failure.error, fill.secrets) };
  }

  async #send(request: HttpRequest): Promise<DeliveryFailure | undefined> {
    this.#dispatcher ??= import('../actions/http/dispatcher.ts').then(
      ({ openDispatcher }) => openDispatcher(this.#host).dispatcher,
    );
    const { failure, retryAfter } = await exchangeWithin(await this.#dispatcher, request, LIMIT);
    return failure && { error: failure.reason, retryAfter };
  }

  #page(
    address: string,
    message: Message,
    fill: Filler,
    memory?: IncidentMemory,
  ): Promise<DeliveryFailure | undefined> {
    const url = pagerDutyUrl(fill.text(address));
    const key = url.searchParams.get('routing_key') ?? '';
    url.searchParams.delete('routing_key');
    fill.secrets.push(key);
    const headers = { 'user-agent': 'cronce', 'content-type': 'application/json' };
    const send = (event: object): Promise<DeliveryFailure | undefined> =>
      this.#send({ url, method: 'POST', headers, body: JSON.stringify({ routing_key: key, ...event }) });
    return tellPagerDuty(message, send, { store: this.#store.id!.slice(0, 8), memory });
  }

  async #mail(to: string, message: Message, fill: Filler): Promise<DeliveryFailure | undefined> {
    const { smtpUrl, from } = this.#settings;
    if (!smtpUrl) throw new Error('no instance has an SMTP server; set CRONCE_SMTP_URL');
    const { sendMail } = await import('./mail.ts');
    const refused = await sendMail({ smtpUrl: fill.url(smtpUrl), from, to }, message, LIMIT);
    if (refused.size === 0) return undefined;
    return {
      error: [...refused].map((refusal) => refusal.join(': ')).join('; '),
      refused: [...refused.keys()],
    };
  }
}

/** A webhook's URL is a credential, so it is masked in errors even if it did not come from a secret. */
function requestToSecret(url: string, fill: Filler): ReturnType<typeof requestTo> {
  fill.hidePartsOf(url);
  return requestTo(url, fill);
}
