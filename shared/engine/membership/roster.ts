import type { RedisClient } from '../../platform/redis/connect';
import { LUA_NOW, script } from '../../platform/redis/script';
import type { BreakerState } from '../scheduling/breaker';
import type { Layout } from '../stores/layout';

export interface WorkerReport {
  reachesDatabase: boolean;
  /** Name to the version of each operation that it has. */
  operations: Record<string, string>;
  /** Those of them whose jobs name only an id. */
  namingIds: string[];
  /** Those of them that it runs by a schedule. */
  scheduled: string[];
  /** The lanes of the features that it runs. */
  serves: string[];
  /** The lanes that it owns. */
  lanes: Record<string, BreakerState>;
  /** Type of task to how many of its groups have a breaker that is not closed. */
  openBreakers: Record<string, number>;
  /** By family. */
  full: Record<string, FullKeys>;
}

/** A live process. Those that take no lanes, a stopping worker included, have no `work`. */
export interface Member {
  id: string;
  /** Of the layout by which it sends requests. A process of an earlier release has none. */
  step?: number;
  work?: WorkerReport;
}

// Entries are "expiry json", one for each live process, so reading them all is bounded.
const LUA_LIVE_MEMBERS = `
  ${LUA_NOW}
  local members = {}
  local entries = redis.call('HGETALL', KEYS[1])
  for i = 1, #entries, 2 do
    local expiry, json = string.match(entries[i + 1], '^(%d+) (.*)$')
    if tonumber(expiry) > now then members[#members + 1] = json
    else redis.call('HDEL', KEYS[1], entries[i]) end
  end`;

// Of two layouts of one deployment, the later one stays. A layout of an earlier release has no step.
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

const replace = script<string[]>(`
  ${LUA_LIVE_MEMBERS}
  if #members == 0 then redis.call('SET', KEYS[2], ARGV[1]) end
  return members`);

function parseMembers(entries: string[]): Member[] {
  return entries.map((json) => JSON.parse(json) as Member).sort((a, b) => (a.id < b.id ? -1 : 1));
}

export interface RosterView {
  /** If it is of another deployment, nobody has been listed. */
  layout: Layout;
  /** How long Redis has had that layout. */
  layoutAgeMs: number;
  members: Member[];
}

/** Who is alive, and the layout they share, as Redis knows it. */
export class Roster {
  private readonly keys: [members: string, layout: string, layoutSince: string];

  constructor(
    private readonly redis: RedisClient,
    redisPrefix: string,
  ) {
    const prefix = `${redisPrefix}:{roster}`;
    this.keys = [`${prefix}:members`, `${prefix}:layout`, `${prefix}:layout-since`];
  }

  /** Offers Redis the layout, and lists the member for `ttlMs`. */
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
    // The layout of an earlier release has no step, and is replaced by the first that is offered.
    return stored === null
      ? undefined
      : { step: 0, ...(JSON.parse(stored) as Omit<Layout, 'step'>) };
  }

  /** Stores the layout if nobody is alive. Gives the members that prevented it. */
  async replaceLayout(layout: Layout): Promise<Member[]> {
    return parseMembers(await replace(this.redis, this.keys, [JSON.stringify(layout)]));
  }
}

/** What intake must refuse, because too many of its jobs are parked. */
export interface FullKeys {
  keys: string[];
  /** The family as a whole. */
  all: boolean;
}
