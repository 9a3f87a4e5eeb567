import { isIP } from 'node:net';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { SECOND } from '../../model/duration.ts';
import type { RedisAddress } from './address.ts';

export type Connection = Redis | Cluster;

/** How long Redis may stay silent on a command before its connection is given up. */
const SILENCE_LIMIT = 5 * SECOND;

const ignore = (): void => {};
const reconnectDelay = (attempt: number): number => Math.min(attempt * 50, 500);

/** Sends each command at most once, and fails it promptly while Redis is away. */
export function onceOnlyConnection(address: RedisAddress, options?: RedisOptions): Connection {
  return guarded(
    connection(address, {
      ...options,
      autoResendUnfulfilledCommands: false,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
    }),
  );
}

/**
 * Queues and resends commands while Redis is away, as BullMQ requires. That is safe: a doubled batch starts nothing.
 * When `closed` is aborted, this connection and its duplicates end for good.
 */
export function patientConnection(address: RedisAddress, closed: AbortSignal): Connection {
  const prepare = (client: Connection): Connection => {
    closed.addEventListener('abort', () => endForGood(client));
    // BullMQ's workers block on a duplicate connection.
    const duplicate = client.duplicate.bind(client) as (...args: unknown[]) => Connection;
    return Object.assign(guarded(client), { duplicate: (...args: unknown[]) => prepare(duplicate(...args)) });
  };
  return prepare(connection(address, { enableOfflineQueue: true, maxRetriesPerRequest: null }));
}

/** A BullMQ worker that is waiting for Redis connects again whenever its connection ends, even after its close. */
function endForGood(client: Connection): void {
  client.connect = () => Promise.reject(new Error('Connection is closed.'));
  client.disconnect();
}

/** Fails at the first error, where ioredis would look for a Sentinel or a Cluster for ever. */
export function connectOrFail(opening: Connection): Promise<void> {
  return new Promise((resolve, reject) => {
    opening.once('error', reject);
    opening.connect().then(resolve, reject);
  });
}

/** ioredis listens for one error on each socket, but a TLS socket can raise a second, which would end the process. */
function guarded(client: Connection): Connection {
  if (client instanceof Cluster) {
    client.on('+node', guarded);
  } else {
    // The socket is made just after "connecting", or later when a Sentinel has to be asked.
    const listen = (): void =>
      void setImmediate(() => client.stream?.off('error', ignore).on('error', ignore));
    client.on('connecting', listen).on('connect', listen);
  }
  return client;
}

function connection(address: RedisAddress, sending: RedisOptions): Connection {
  const { topology, path, nodes, username, password, db } = address;
  const host = nodes[0]?.host;
  const tls = address.tls
    ? { servername: topology === 'single' && host && !isIP(host) ? host : undefined }
    : undefined;
  const options = {
    ...sending,
    username,
    password,
    tls,
    lazyConnect: true,
    socketTimeout: SILENCE_LIMIT,
    connectTimeout: SILENCE_LIMIT,
    disconnectTimeout: 100,
  };
  if (topology === 'cluster') {
    return new Cluster(nodes, {
      lazyConnect: true,
      // By default ioredis connects to the resolved IP address, which a certificate for the host name does not cover.
      dnsLookup: (name, callback) => callback(null, name),
      // When this check fails, as it does during a failover, `connect` never settles, even once it is connected.
      enableReadyCheck: false,
      enableOfflineQueue: sending.enableOfflineQueue,
      // With any delay but zero, ioredis sends a command again when its connection closes.
      retryDelayOnFailover: sending.enableOfflineQueue ? 100 : 0,
      clusterRetryStrategy: reconnectDelay,
      slotsRefreshInterval: SECOND,
      // Cluster opens each node's connection on first use, so that command has to wait for it.
      redisOptions: { ...options, enableOfflineQueue: true } as RedisOptions & { replyMapping?: 'legacy' },
    });
  }
  const target =
    topology === 'sentinel'
      ? {
          sentinels: nodes,
          name: address.primaryName,
          sentinelPassword: address.sentinelPassword,
          sentinelTLS: tls,
          enableTLSForSentinelMode: address.tls,
          sentinelCommandTimeout: SECOND,
          failoverDetector: true,
        }
      : { path, ...nodes[0] };
  return new Redis({
    ...options,
    ...target,
    db,
    retryStrategy: reconnectDelay,
    // A demoted primary says READONLY: connecting again finds the new one.
    reconnectOnError: (error) => error.message.startsWith('READONLY'),
  } as RedisOptions & { replyMapping?: 'legacy' });
}
