import { jetstream, JetStreamApiError } from '@nats-io/jetstream';
import {
  headers,
  InvalidArgumentError,
  type MsgHdrs,
  NoRespondersError,
  PermissionViolationError,
} from '@nats-io/transport-node';
import { SECOND } from '../../model/duration.ts';
import type { Failure } from '../../model/failure.ts';
import { toIso } from '../../model/iso.ts';
import type { Ending } from '../../model/occurrence.ts';
import { messageOf } from '../../model/refusal.ts';
import type { Runner } from '../kind.ts';
import { disconnected } from '../network.ts';
import type { Run } from '../run.ts';
import { SharedConnections } from '../shared-connections.ts';
import { stopped } from '../stop.ts';
import type { NatsAction } from './schema.ts';
import { type Address, hostsOf, Link } from './link.ts';

interface Message {
  subject: string;
  data: string;
  headers: MsgHdrs;
  /** Longer than the action's timeout, so the client's own timer only cleans up. */
  timeout: number;
}

interface Route extends Pick<NatsAction, 'mode' | 'subject'> {
  link: Link;
  host: string;
}

const MODES: Record<NatsAction['mode'], (link: Link, message: Message, run: Run) => Promise<Ending>> = {
  async publish(link, { subject, data, ...options }) {
    const before = link.denials.count(subject);
    link.nats.publish(subject, data, { headers: options.headers });
    await link.flush();
    if (link.denials.count(subject) !== before) throw new PermissionViolationError('', 'publish', subject);
    return { outcome: 'succeeded' };
  },

  async request(link, { subject, data, ...options }, { output }) {
    const reply = await link.nats.request(subject, data, options);
    output.write(reply.data);
    const error = reply.headers?.get('Nats-Service-Error');
    if (!error) return { outcome: 'succeeded' };
    const reason = `the service at ${subject} answered with error ${reply.headers!.get('Nats-Service-Error-Code')}: ${error}`;
    return {
      outcome: 'failed',
      failure: { class: 'unknown', code: 'server_error', effect: 'possible', reason },
    };
  },

  async jetstream(link, { subject, data, ...options }) {
    // The client's `retries` option counts attempts, so 1 means no retry.
    const { stream, seq, duplicate } = await jetstream(link.nats).publish(subject, data, {
      ...options,
      retries: 1,
    });
    // The client accepts any JSON as an acknowledgement, even from a plain subscriber.
    if (!stream) throw new Error('it names no stream');
    return { outcome: 'succeeded', result: { stream, sequence: seq, duplicate } };
  },
};

export class NatsRunner implements Runner<NatsAction> {
  readonly #links = new SharedConnections<Link>();

  run(action: NatsAction, run: Run): Promise<Ending> {
    const { fill, stop } = run;
    const address: Address = {
      servers: [action.servers].flat().map((server) => fill.url(server)),
      auth: fill.json(action.auth),
      tls: fill.json(action.tls),
    };
    const message = messageFor(action, run);
    const host = hostsOf(address);
    return this.#links.use(
      { key: JSON.stringify(address), host, stop, open: () => Link.open(address) },
      async (link) => {
        const sending = link.denials.during(message.subject, () =>
          MODES[action.mode](link, message, run).catch(async (error: unknown): Promise<Ending> => ({
            outcome: 'failed',
            failure: await failureOf(error, { link, host, mode: action.mode, subject: message.subject }),
          })),
        );
        return (
          (await stop.until(sending)) ??
          stopped(stop.cause!, 'possible', `the message to ${message.subject} was sent and got no answer`)
        );
      },
    );
  }

  close(): Promise<void> {
    return this.#links.close();
  }
}

function messageFor({ subject, data = '' }: NatsAction, { identity, fill, options }: Run): Message {
  const identifying = headers();
  identifying.set('Nats-Msg-Id', identity.key);
  identifying.set('Cronce-Schedule', identity.schedule);
  identifying.set('Cronce-Scheduled-For', toIso(identity.scheduledFor));
  for (const [name, value] of Object.entries(options.trace?.headers ?? {})) identifying.set(name, value);
  return {
    // Replace spaces, dots and wildcards, so that a filled-in value stays one word of the subject.
    subject: fill.text(subject, (value) => value.replace(/[\s.*>]/g, '_')),
    data: typeof data === 'string' ? fill.body(data) : JSON.stringify(fill.json(data)),
    headers: identifying,
    timeout: options.timeout + SECOND,
  };
}

async function failureOf(error: unknown, { link, host, mode, subject }: Route): Promise<Failure> {
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  if (cause instanceof NoRespondersError) {
    const reason =
      mode === 'request' ? `nobody is subscribed to ${subject}` : `no stream answers for ${subject}`;
    return { class: 'transient', code: 'no_responders', effect: 'none', reason };
  }
  if (cause instanceof PermissionViolationError) {
    // The denials of other messages to this subject may still be on their way.
    await link.flush().catch(() => {});
    // If only the subscription for the reply was denied, the message itself was still sent.
    const effect = cause.operation === 'publish' && link.denials.coverAll(subject) ? 'none' : 'possible';
    const verb = cause.operation === 'publish' ? 'publish' : 'subscribe';
    const reason = `this user may not ${verb} to ${cause.subject}`;
    return { class: 'permanent', code: 'forbidden', effect, reason };
  }
  if (cause instanceof JetStreamApiError) {
    // A message that the stream refuses still reaches the subject's other subscribers.
    const refused = {
      effect: 'possible',
      reason: `the stream refused the message: ${cause.message}`,
    } as const;
    if (cause.status === 503) return { class: 'transient', code: 'unavailable', ...refused };
    return cause.status < 500
      ? { class: 'permanent', code: 'bad_request', ...refused }
      : { class: 'unknown', code: 'server_error', ...refused };
  }
  if (cause instanceof InvalidArgumentError)
    return { class: 'permanent', code: 'bad_request', effect: 'none', reason: cause.message };
  if (/closed|disconnect|cancel/i.test(messageOf(cause)))
    return disconnected(`the connection to ${host} broke after the message was sent`);
  return {
    class: 'unknown',
    code: 'server_error',
    effect: 'possible',
    reason: `the answer from ${subject} was not understood: ${messageOf(cause)}`,
  };
}
