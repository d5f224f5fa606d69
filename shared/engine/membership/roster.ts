import type { RedisClient } from '../../platform/redis/connect';
import { LUA_NOW, script } from '../../platform/redis/script';
import type { BreakerState } from '../scheduling/breaker';
import type { Layout } from '../stores/layout';

/** What a worker says about itself on the roster. */
export interface WorkerReport {
  reachesDatabase: boolean;
  /** Maps the name of each operation that the worker has to its version. */
  operations: Record<string, string>;
  /** The worker's operations whose jobs name only an id, so that their keys must be looked up. */
  namingIds: string[];
  /** The worker's operations that have a schedule. */
  scheduled: string[];
  /** The lanes of the features that the worker runs. */
  serves: string[];
  /** The lanes that the worker owns, each with the state of the worker's breaker for PostgreSQL. */
  lanes: Record<string, BreakerState>;
  /** For each type of task, how many of its groups have a breaker that is not closed. */
  openBreakers: Record<string, number>;
  /** For each family, the keys that have too many parked jobs. */
  full: Record<string, FullKeys>;
}

/** A live process. It has no `work` if it takes no lanes, like an API or a worker that is stopping. */
export interface Member {
  id: string;
  /** The step of the layout by which the process sends requests. A process of an earlier release has none. */
  step?: number;
  work?: WorkerReport;
}

// Collects the live members, and deletes the expired ones. Each value of the hash is "expiry json". There
// is only one for each process, so reading the whole hash is cheap.
const LUA_LIVE_MEMBERS = `
  ${LUA_NOW}
  local members = {}
  local entries = redis.call('HGETALL', KEYS[1])
  for i = 1, #entries, 2 do
    local expiry, json = string.match(entries[i + 1], '^(%d+) (.*)$')
    if tonumber(expiry) > now then members[#members + 1] = json
    else redis.call('HDEL', KEYS[1], entries[i]) end
  end`;

// Stores the given layout if its step is higher than the stored one's, and then lists the member. A layout
// of an earlier release has no step, so it is always replaced. Another deployment's layout is never
// replaced.
const sign = script<[layout: string, ageMs: number, members: string[]]>(`
  ${LUA_NOW}
  local layout, given = redis.call('GET', KEYS[2]), cjson.decode(ARGV[1])
  local stored = layout and cjson.decode(layout)
  if stored and stored.deployment ~= given.deployment then return { layout, 0, {} } end
  if not stored or (stored.step or -1) < given.step then
    layout = ARGV[1]
    redis.call('MSET', KEYS[2], layout, KEYS[3], string.format('%d', now))
  end
  if ARGV[2] then redis.call('HSET', KEYS[1], ARGV[2], string.format('%d ', now + ARGV[4]) .. ARGV[3]) end
  ${LUA_LIVE_MEMBERS}
  return { layout, now - (redis.call('GET', KEYS[3]) or 0), members }`);

const list = script<string[]>(`${LUA_LIVE_MEMBERS} return members`);

const replace = script<null>(`
  ${LUA_LIVE_MEMBERS}
  if #members == 0 then redis.call('SET', KEYS[2], ARGV[1]) end`);

function parseMembers(entries: string[]): Member[] {
  return entries.map((json) => JSON.parse(json) as Member).sort((a, b) => (a.id < b.id ? -1 : 1));
}

export interface RosterView {
  /** The layout that Redis has. If it is another deployment's, the member was not listed. */
  layout: Layout;
  /** How long Redis has had that layout. */
  layoutAgeMs: number;
  members: Member[];
}

/** The list of live processes in Redis, and Redis's copy of the layout that they share. */
export class Roster {
  private readonly keys: [members: string, layout: string, layoutSince: string];

  constructor(
    private readonly redis: RedisClient,
    redisPrefix: string,
  ) {
    const prefix = `${redisPrefix}:{roster}`;
    this.keys = [`${prefix}:members`, `${prefix}:layout`, `${prefix}:layout-since`];
  }

  /** Gives Redis the layout, unless it has a later one. With `listing`, also lists the member for `ttlMs`. */
  async sign(layout: Layout, listing?: { member: Member; ttlMs: number }): Promise<RosterView> {
    const listed = listing
      ? [listing.member.id, JSON.stringify(listing.member), listing.ttlMs]
      : [];
    const [stored, layoutAgeMs, members] = await sign(this.redis, this.keys, [
      JSON.stringify(layout),
      ...listed,
    ]);
    return { layout: JSON.parse(stored) as Layout, layoutAgeMs, members: parseMembers(members) };
  }

  async leave(id: string): Promise<void> {
    await this.redis.hdel(this.keys[0], id);
  }

  async members(): Promise<Member[]> {
    return parseMembers(await list(this.redis, this.keys));
  }

  async layout(): Promise<Layout | undefined> {
    const stored = await this.redis.get(this.keys[1]);
    // The layout of an earlier release has no step, and reads as step 0. The next `sign` replaces it.
    return stored === null
      ? undefined
      : { step: 0, ...(JSON.parse(stored) as Omit<Layout, 'step'>) };
  }

  /** Replaces Redis's layout, but only if no process is on the roster. */
  async replaceLayout(layout: Layout): Promise<void> {
    await replace(this.redis, this.keys, [JSON.stringify(layout)]);
  }
}

/** The keys on which intake must refuse new requests, because too many jobs are parked on them. */
export interface FullKeys {
  keys: string[];
  /** True if the whole family is full, so that requests on every key are refused. */
  all: boolean;
}
