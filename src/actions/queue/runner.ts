// BullMQ 5 on purpose: workers of both versions take its jobs. A job that 6 adds to a paused queue is lost when 5
// resumes the queue.
import { type ConnectionOptions, Queue } from 'bullmq5';
import type { Failure } from '../../model/failure.ts';
import type { Ending } from '../../model/occurrence.ts';
import { messageOf } from '../../model/refusal.ts';
import { parseRedisUrl, type RedisAddress } from '../../store/redis/address.ts';
import { ATTEMPTS } from '../../store/firing/batches.ts';
import { connectOrFail, onceOnlyConnection } from '../../store/redis/connection.ts';
import { ActionError, misconfigured } from '../action-error.ts';
import type { ActionSettings, Runner } from '../kind.ts';
import { connectFailure, disconnected } from '../network.ts';
import type { Run } from '../run.ts';
import { type Connection, SharedConnections } from '../shared-connections.ts';
import { stopped } from '../stop.ts';
import type { QueueAction } from './schema.ts';

interface OpenQueue extends Connection {
  queue: Queue;
}

export class QueueRunner implements Runner<QueueAction> {
  readonly #ownRedis: string | undefined;
  readonly #queues = new SharedConnections<OpenQueue>();

  constructor({ redis }: ActionSettings) {
    this.#ownRedis = redis;
  }

  run(action: QueueAction, { identity, fill, stop }: Run): Promise<Ending> {
    const url = action.connection === undefined ? this.#ownRedis : fill.url(action.connection);
    const address = addressOf(url);
    const [name, data, jobId] = [
      fill.text(action.name ?? identity.schedule),
      fill.json(action.data ?? {}),
      identity.key,
    ];
    const { removeOnComplete, removeOnFail } = action;
    const options = { jobId, attempts: ATTEMPTS, removeOnComplete, removeOnFail };
    const host = address.label;
    const key = JSON.stringify([url, action.prefix, action.queue]);

    return this.#queues.use(
      { key, host, stop, open: () => openQueue(address, action) },
      async ({ queue }) => {
        let sent = false;
        try {
          // BullMQ ignores a job whose id it still has, and does not say so.
          const duplicate = (await stop.until(queue.getJob(jobId))) !== undefined;
          if (stop.cause) return stopped(stop.cause, 'none', `${host} did not answer`);
          sent = true;
          const job = await stop.until(queue.add(name, data, options));
          return job
            ? { outcome: 'succeeded', result: { jobId, duplicate } }
            : stopped(stop.cause!, 'possible', `${host} took the job and gave no answer`);
        } catch (error) {
          return { outcome: 'failed', failure: failureOf(error, host, sent) };
        }
      },
    );
  }

  close(): Promise<void> {
    return this.#queues.close();
  }
}

function addressOf(url: string | undefined): RedisAddress {
  if (url === undefined)
    throw misconfigured('no worker can reach the private Redis; give the queue its "connection"');
  try {
    return parseRedisUrl(url);
  } catch (error) {
    throw misconfigured(messageOf(error));
  }
}

async function openQueue(address: RedisAddress, { queue: name, prefix }: QueueAction): Promise<OpenQueue> {
  // By default ioredis would add the job again after a reconnect, when a worker may already have run and removed it.
  const connection = onceOnlyConnection(address).on('error', () => {});
  try {
    await connectOrFail(connection);
    const queue = new Queue(name, {
      connection: connection as unknown as ConnectionOptions,
      prefix,
      skipMetasUpdate: true,
      skipVersionCheck: true,
    }).on('error', () => {});
    await queue.waitUntilReady();
    return {
      queue,
      isOpen: () => connection.status === 'ready',
      close: () => Promise.resolve(connection.disconnect()),
    };
  } catch (error) {
    connection.disconnect();
    const { reason, ...failure } = failureOf(error, address.label, false);
    throw new ActionError(reason, failure);
  }
}

function failureOf(error: unknown, host: string, sent: boolean): Failure {
  const message = messageOf(error);
  if (!(error instanceof Error && error.name === 'ReplyError')) {
    return sent
      ? disconnected(`the connection to ${host} broke after the job was sent`)
      : connectFailure(error, host);
  }
  const reason = `Redis at ${host} answered: ${message}`;
  if (/^(WRONGPASS|NOAUTH)/.test(message))
    return { class: 'permanent', code: 'unauthorized', effect: 'none', reason };
  // Redis checks each command of a script as it comes, so a denial there may follow a write.
  if (message.startsWith('NOPERM')) {
    const effect = sent && message.includes('script') ? 'possible' : 'none';
    return { class: 'permanent', code: 'forbidden', effect, reason };
  }
  // Each of these stops a script before its first write.
  if (/^(OOM|READONLY|LOADING|BUSY|MISCONF|NOREPLICAS|CLUSTERDOWN) /.test(message))
    return { class: 'transient', code: 'unavailable', effect: 'none', reason };
  return { class: 'unknown', code: 'server_error', effect: sent ? 'possible' : 'none', reason };
}
