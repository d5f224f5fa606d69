import { LUA_NOW, script } from '../../platform/redis/script';
import type { VariableTable } from '../../platform/settings/variables';
import type { Stores } from '../stores/stores';

/**
 * How long Redis remembers a value. This is longer than a restart of all processes, after which a process
 * with too small a value may be the first to start.
 */
const REMEMBER_MS = 3_600_000;
/** A value is written again only when it is this old, because each write makes Redis flush to disk. */
const RENEW_AFTER_MS = 60_000;

// Stores values, and gives all that have not expired. The sorted set has members such as "NAME=value",
// scored by their expiry. ARGV holds pairs of a member and its expiry, where 0 means REMEMBER_MS from now.
const exchange = script<string[]>(`
  ${LUA_NOW}
  for i = 1, #ARGV, 2 do
    local expiry = ARGV[i + 1] == '0' and now + ${REMEMBER_MS} or tonumber(ARGV[i + 1])
    if expiry > math.max(tonumber(redis.call('ZSCORE', KEYS[1], ARGV[i]) or 0) + ${RENEW_AFTER_MS}, now) then
      redis.call('ZADD', KEYS[1], string.format('%d', expiry), ARGV[i])
    end
  end
  redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now)
  return redis.call('ZRANGE', KEYS[1], 0, -1, 'WITHSCORES')`);

interface Lifetime {
  key: string;
  name: string;
  value: number;
}

function valuesOf({ settings }: Stores): Record<string, unknown> {
  return settings;
}

function lifetimesOf(stores: Stores, tables: VariableTable[]): Lifetime[] {
  return tables
    .flatMap((table) => Object.entries(table))
    .filter(([, { keepsData }]) => keepsData)
    .map(([key, { name }]) => ({ key, name, value: valuesOf(stores)[key] as number }));
}

function exchangeWith({ redis, settings }: Stores, entries: string[]): Promise<string[]> {
  return exchange(redis, [`${settings.redisPrefix}:{roster}:lifetimes`], entries);
}

function largest({ name, value }: Lifetime, entries: string[]): number {
  const named = entries.filter((entry) => entry.startsWith(`${name}=`));
  return Math.max(value, ...named.map((entry) => Number(entry.split('=')[1])));
}

/** Gives a sentence for each lifetime setting of which another process has a larger value. */
export async function findLongerLifetimes(
  stores: Stores,
  tables: VariableTable[],
): Promise<string[]> {
  const entries = await exchangeWith(stores, []);
  return lifetimesOf(stores, tables)
    .filter((own) => largest(own, entries) > own.value)
    .map(
      (own) => `${own.name} is ${own.value} here, but another's ${largest(own, entries)} applies.`,
    );
}

/**
 * Makes all processes agree on the settings that say how long data is kept. Each setting is raised to the
 * largest value that any process has had in the last hour. For example, a worker that is set to keep jobs
 * for 7 days keeps them for 30 while another process is set to 30.
 */
export class Lifetimes {
  private readonly own: Lifetime[];
  /** The values that Redis gave last time. They are sent back each time, in case Redis has been emptied. */
  private known: string[] = [];

  constructor(
    private readonly stores: Stores,
    tables: VariableTable[],
  ) {
    this.own = lifetimesOf(stores, tables);
  }

  async agree(): Promise<void> {
    const stated = this.own.flatMap(({ name, value }) => [`${name}=${value}`, '0']);
    this.known = await exchangeWith(this.stores, [...stated, ...this.known]);
    const values = valuesOf(this.stores);
    for (const own of this.own) {
      const inForce = largest(own, this.known);
      if (inForce === values[own.key]) continue;
      values[own.key] = inForce;
      const facts = { setting: own.name, own: own.value, inForce };
      this.stores.log.warn(facts, 'The largest value that any process has applies');
    }
  }
}
