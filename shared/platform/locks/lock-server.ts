import type { RedisClient } from '../redis/connect';
import { connectRedis, untilConnected } from '../redis/connect';
import { script } from '../redis/script';
import type { Subscription } from '../redis/subscription';
import { subscribe } from '../redis/subscription';

export type Attempt = { granted: true; token: number } | { granted: false; freeInMs: number };

// The script takes all keys or none, so two callers can never wait for each other. If a key already
// has this holder's name, an earlier attempt took it and its reply was lost.
const acquire = script<[number, number]>(`
  local holder, leaseMs = ARGV[1], ARGV[2]
  for i = 2, #KEYS do
    local current = redis.call('GET', KEYS[i])
    if current and current ~= holder then return { 0, redis.call('PTTL', KEYS[i]) } end
  end
  for i = 2, #KEYS do
    if not redis.call('SET', KEYS[i], holder, 'NX', 'PX', leaseMs) then
      redis.call('PEXPIRE', KEYS[i], leaseMs)
    end
  end
  -- Never below the clock, so that tokens go on rising after Redis is emptied.
  local time = redis.call('TIME')
  local token = math.max(tonumber(redis.call('GET', KEYS[1]) or 0) + 1, time[1] * 1e6 + time[2])
  redis.call('SET', KEYS[1], string.format('%d', token))
  return { 1, string.format('%d', token) }`);

const renew = script<number>(`
  for i = 2, #KEYS do
    if redis.call('GET', KEYS[i]) ~= ARGV[1] then return 0 end
  end
  for i = 2, #KEYS do redis.call('PEXPIRE', KEYS[i], ARGV[2]) end
  if tonumber(redis.call('GET', KEYS[1]) or 0) < tonumber(ARGV[3]) then
    redis.call('SET', KEYS[1], ARGV[3])
  end
  return 1`);

const release = script<number>(`
  local freed = {}
  for i = 1, #KEYS do
    if redis.call('GET', KEYS[i]) == ARGV[1] then
      redis.call('DEL', KEYS[i])
      freed[#freed + 1] = string.sub(KEYS[i], #ARGV[2] + 1)
    end
  end
  if #freed > 0 then redis.call('PUBLISH', ARGV[3], cjson.encode(freed)) end
  return #freed`);

/** The locks held on one Redis. They share a hash tag, so one script takes several on a cluster. */
export class LockServer {
  private readonly redis: RedisClient;
  private readonly keyPrefix: string;
  private readonly tokenKey: string;
  private readonly channel: string;
  private subscription?: Subscription;

  constructor(
    private readonly url: string,
    prefix: string,
  ) {
    this.redis = connectRedis(url);
    this.keyPrefix = `${prefix}:{locks}:key:`;
    this.tokenKey = `${prefix}:{locks}:token`;
    this.channel = `${prefix}:locks:freed`;
  }

  untilConnected(): Promise<void> {
    return untilConnected(this.redis);
  }

  async acquire(keys: string[], holder: string, leaseMs: number): Promise<Attempt> {
    const names = [this.tokenKey, ...this.named(keys)];
    const [granted, value] = await acquire(this.redis, names, [holder, leaseMs]);
    return granted ? { granted: true, token: Number(value) } : { granted: false, freeInMs: value };
  }

  /** Also raises this server's counter to `token`, which another server may have issued. */
  async renew(keys: string[], holder: string, leaseMs: number, token: number): Promise<boolean> {
    const names = [this.tokenKey, ...this.named(keys)];
    return (await renew(this.redis, names, [holder, leaseMs, token])) === 1;
  }

  async release(keys: string[], holder: string): Promise<boolean> {
    const args = [holder, this.keyPrefix, this.channel];
    return (await release(this.redis, this.named(keys), args)) === keys.length;
  }

  /**
   * `onFreed` gets the keys that were released. It gets no keys if some releases may have been
   * missed.
   */
  watch(onFreed: (keys?: string[]) => void): void {
    this.subscription ??= subscribe(
      this.url,
      this.channel,
      (message) => onFreed(JSON.parse(message) as string[]),
      () => onFreed(),
    );
  }

  close(): void {
    this.subscription?.close();
    this.redis.disconnect();
  }

  private named(keys: string[]): string[] {
    return keys.map((key) => this.keyPrefix + key);
  }
}
