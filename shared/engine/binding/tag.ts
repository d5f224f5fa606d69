import type { RedisClient } from '../../platform/redis/connect';
import { LUA_NOW, script } from '../../platform/redis/script';
import type { RedisAddress } from '../../platform/redis/url';
import { parseRedisUrl } from '../../platform/redis/url';
import type { Layout } from '../stores/layout';
import type { EngineSettings } from '../stores/settings';
import type { DatabaseSide, RedisSide, Tag } from './judge';

const read = script<[now: number, layout: string | null, tag: string[]]>(`
  ${LUA_NOW}
  return { now, redis.call('GET', KEYS[2]), redis.call('HGETALL', KEYS[1]) }`);

// Writes the tag only if its `queues` and `run` are still ARGV[1] and ARGV[2]. The rest of ARGV is the
// names and values of the fields to write.
const replace = script<number>(`
  local before = redis.call('HMGET', KEYS[1], 'queues', 'run')
  if (before[1] or '') ~= ARGV[1] or (before[2] or '') ~= ARGV[2] then return 0 end
  ${LUA_NOW}
  redis.call('HSET', KEYS[1], 'seenAt', string.format('%d', now), unpack(ARGV, 3))
  return 1`);

/** Gives a text that identifies the Redis and the prefix of the queues. It contains no password. */
export function addressOf({ redisUrl, redisPrefix }: EngineSettings): string {
  const { nodes, primaryName = '', db } = parseRedisUrl(redisUrl) as RedisAddress;
  const hosts = nodes.map(({ host, port }) => `${host}:${port}`).sort();
  return [hosts.join(), primaryName, db, redisPrefix].join('/');
}

/** Redis's half of the binding. */
export class QueuesTag {
  private readonly keys: [tag: string, layout: string];

  constructor(
    private readonly redis: RedisClient,
    redisPrefix: string,
  ) {
    this.keys = [`${redisPrefix}:{roster}:binding`, `${redisPrefix}:{roster}:layout`];
  }

  async read(): Promise<RedisSide> {
    const [now, layout, fields] = await read(this.redis, this.keys);
    const deployment = layout === null ? undefined : (JSON.parse(layout) as Layout).deployment;
    if (fields.length === 0) return { now, deployment };
    const text = (name: keyof Tag): string => fields[fields.indexOf(name) + 1] as string;
    const tag: Tag = {
      deployment: text('deployment'),
      queues: text('queues'),
      replaces: text('replaces') || null,
      run: text('run'),
      seenAt: Number(text('seenAt')),
      aliveAt: Number(text('aliveAt')),
      sequence: Number(text('sequence')),
    };
    return { now, deployment, tag };
  }

  /**
   * Writes the tag, and records that the database was seen now. Gives false, and writes nothing, if the
   * tag's queues or run have changed since `before` was read.
   */
  async write(
    before: Tag | undefined,
    { queues, replaces }: Pick<Tag, 'queues' | 'replaces'>,
    { deployment, run, aliveAt, sequence }: DatabaseSide,
  ): Promise<boolean> {
    const fields = { deployment, queues, replaces: replaces ?? '', run, aliveAt, sequence };
    const args = [before?.queues ?? '', before?.run ?? '', ...Object.entries(fields).flat()];
    return (await replace(this.redis, this.keys, args)) === 1;
  }
}
