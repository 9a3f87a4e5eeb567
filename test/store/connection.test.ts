import { expect } from 'vitest';
import { parseRedisUrl } from '../../src/store/redis/address.ts';
import { patientConnection } from '../../src/store/redis/connection.ts';
import { startCronce } from '../support/cronce.ts';
import { freePort } from '../support/process.ts';
import { startRedis } from '../support/redis.ts';
import { test } from '../support/test.ts';
import { makeCertificate } from '../support/tls.ts';
import { eventually } from '../support/wait.ts';

async function openPatient(scope) {
  const closed = new AbortController();
  scope.defer(() => closed.abort());
  const original = patientConnection(parseRedisUrl((await startRedis(scope)).url), closed.signal);
  return { closed, connections: [original, original.duplicate()] };
}

test("BullMQ's connections cannot be opened again once they are closed", async ({ scope }) => {
  const { closed, connections } = await openPatient(scope);
  await Promise.all(connections.map((connection) => connection.ping()));
  closed.abort();
  for (const connection of connections) {
    await eventually(() => connection.status === 'end');
    await expect(connection.connect()).rejects.toThrow('Connection is closed');
  }
});

test('a socket that raises two errors, as one with TLS can, does not end the process', async ({ scope }) => {
  const { connections } = await openPatient(scope);
  for (const connection of connections) {
    await connection.on('error', () => {}).ping();
    connection.stream.emit('error', new Error('reset'));
    expect(connection.stream.emit('error', new Error('alert'))).toBe(true);
  }
});

test('a Cluster is reached over TLS when its certificate has only a host name', async ({ scope }) => {
  const { certFile, keyFile } = makeCertificate(scope, 'DNS:localhost');
  const port = await freePort();
  const settings = {
    'tls-port': port,
    'tls-cert-file': certFile,
    'tls-key-file': keyFile,
    'tls-ca-cert-file': certFile,
    'tls-auth-clients': 'no',
    'tls-cluster': 'yes',
    'cluster-enabled': 'yes',
    'cluster-port': await freePort(),
    'cluster-announce-hostname': 'localhost',
    'cluster-preferred-endpoint-type': 'hostname',
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  const { admin } = await startRedis(scope, { args });
  await admin.cluster('ADDSLOTSRANGE', 0, 16_383);
  await eventually(async () => (await admin.cluster('INFO')).includes('cluster_state:ok'));

  const redis = `rediss+cluster://localhost:${port}`;
  const cronce = await startCronce(scope, { redis, env: { NODE_EXTRA_CA_CERTS: certFile } });
  expect((await cronce.perform({ type: 'queue', queue: 'mail', prefix: '{own}' })).outcome).toBe('succeeded');
});
