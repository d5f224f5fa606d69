import type { Redis } from 'ioredis';
import { isRefusal } from './refusals';

export interface RedisFacts {
  version?: string;
  evictionPolicy?: string;
  appendOnly: boolean;
  /** Undefined where the service hides CONFIG. */
  fsync?: { policy: string; skippedOnRewrite: boolean };
  replicas: number;
  canWaitForReplicas: boolean;
  /** Tried only where CONFIG is hidden. */
  canWaitForDisk: boolean;
  usedBytes: number;
  maxBytes: number;
}

async function unlessRefused<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if ((error as Error).name === 'ReplyError') return undefined;
    throw error;
  }
}

async function readSetting(node: Redis, name: string): Promise<string | undefined> {
  return ((await unlessRefused(node.call('CONFIG', 'GET', name))) as string[] | undefined)?.[1];
}

export async function readRedisFacts(node: Redis): Promise<RedisFacts> {
  const [info, policy, onRewrite, canWaitForReplicas] = await Promise.all([
    node.info(),
    readSetting(node, 'appendfsync'),
    readSetting(node, 'no-appendfsync-on-rewrite'),
    // This tests whether WAIT is allowed, and returns at once since it waits for no replica. WAIT
    // also fails on a replica, but that is no refusal: the client soon moves to the primary.
    node.wait(0, 1).then(
      () => true,
      (error) => !isRefusal(error),
    ),
  ]);
  const field = (name: string): string | undefined =>
    new RegExp(`^${name}:(\\S*)`, 'm').exec(info)?.[1];
  const appendOnly = field('aof_enabled') === '1';
  return {
    version: field('redis_version'),
    evictionPolicy: field('maxmemory_policy'),
    appendOnly,
    fsync: policy ? { policy, skippedOnRewrite: onRewrite === 'yes' } : undefined,
    replicas: info.match(/^slave\d+:.*state=online/gm)?.length ?? 0,
    canWaitForReplicas,
    canWaitForDisk:
      appendOnly && !policy && Boolean(await unlessRefused(node.call('WAITAOF', 0, 0, 1))),
    usedBytes: Number(field('used_memory') ?? 0),
    maxBytes: Number(field('maxmemory') ?? 0),
  };
}
