import { z } from 'zod';
import { Refusal } from '../../model/refusal.ts';
import { returns, Script } from './script.ts';
import type { Store } from '../store.ts';

export interface ServerInfo {
  version: string;
  /** Only the private Redis is known to be `synced`. INFO does not tell how often any other Redis syncs its log. */
  durability: 'synced' | 'append-only' | 'snapshots';
  evictionPolicy: string;
  usedMemory: number;
  /** Zero when there is no limit. */
  maxMemory: number;
  replicasOnline: number;
}

export const serverInfoScript = new Script({
  module: 'redis.server-info',
  access: 'read',
  input: z.object({}),
  output: returns<[info: string, isPrivate: 0 | 1, replicasOnline: number] | null>(),
});

export async function readServerInfo(store: Store): Promise<ServerInfo> {
  const info = await store.run(serverInfoScript, {});
  if (!info) {
    throw new Refusal(
      'unavailable',
      `Redis at ${store.address.label} does not let a script read run_id and master_replid from INFO, so cronce could not notice a failover; give its user +info, or use another Redis`,
    );
  }
  const [text, isPrivate, replicasOnline] = info;
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)$`, 'm').exec(text)?.[1];
  const appendOnly = field('aof_enabled') === '1' ? 'append-only' : 'snapshots';
  return {
    version: field('valkey_version')
      ? `Valkey ${field('valkey_version')}`
      : `Redis ${field('redis_version')}`,
    durability: isPrivate ? 'synced' : appendOnly,
    evictionPolicy: field('maxmemory_policy') ?? 'unknown',
    usedMemory: Number(field('used_memory')),
    maxMemory: Number(field('maxmemory') ?? 0),
    replicasOnline,
  };
}
