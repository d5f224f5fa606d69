// All that Keylane assumes of BullMQ's insides: its key names, its lists, its script for adding, its
// wake-up marker and the token that skips its job locks. BullMQ is pinned, and checkQueue tests these
// at each start.
import type * as BullMq from 'bullmq';
import { addStandardJob } from 'bullmq/dist/cjs/scripts';
import type { RedisClient } from '../../platform/redis/connect';
import { LUA_NOW, script } from '../../platform/redis/script';

/** Skips BullMQ's own job locks, so that any worker can complete what another one left. */
const NO_JOB_LOCK = '0';
const MAX_HEAD_ENTRIES = 256;
const MAX_HEAD_BYTES = 512 * 1024;
/** How soon an id comes back whose worker died between taking and completing it. */
const STALLED_CHECK_EVERY_MS = 5000;

export interface QueueKeys {
  /** It holds a hash tag, so that a cluster keeps the queue on one node. */
  prefix: string;
  queue: string;
  /** Lists of ids, newest first. Together they are the line: `active` holds the older ones. */
  wait: string;
  active: string;
  /** Followed by an id, it names the hash with that entry's `data` and `timestamp`. */
  entry: string;
  /** What BullMQ sets to wake a waiting worker. */
  marker: string;
}

export function queueKeys(prefix: string, queue: string): QueueKeys {
  const entry = `${prefix}:${queue}:`;
  const [wait, active, marker] = [`${entry}wait`, `${entry}active`, `${entry}marker`];
  return { prefix, queue, wait, active, entry, marker };
}

/** The first KEYS of a script that includes LUA_QUEUE, whose first ARGV is `entry`. */
export function lineKeys({ active, wait }: QueueKeys): string[] {
  return [active, wait];
}

export const LUA_QUEUE = `
  local active, wait, entry = KEYS[1], KEYS[2], ARGV[1]
  local function queueLength() return redis.call('LLEN', active) + redis.call('LLEN', wait) end
  local function newestIn(active, wait)
    return redis.call('LINDEX', wait, 0) or redis.call('LINDEX', active, 0)
  end`;

/** BullMQ's own script as a function, so that more can be written in the same step. */
export const LUA_ADD = `
  local function addStandardJob(KEYS, ARGV)
    ${addStandardJob.content}
  end
  local function addEntry(id, data, addedAt)
    local meta = entry .. 'meta'
    redis.call('HSETNX', meta, 'opts.maxLenEvents', 0)
    addStandardJob(
      { wait, entry .. 'paused', meta, entry .. 'id', entry .. 'completed', entry .. 'delayed',
        active, entry .. 'events', entry .. 'marker' },
      { cmsgpack.pack({ entry, id, 'envelope', addedAt }), data,
        cmsgpack.pack({ removeOnComplete = true }) })
  end`;

/** Gives the oldest entries in order. It moves nothing, whichever worker made an entry active. */
export const LUA_HEAD = `
  local function readHead()
    local entries, bytes = {}, 0
    for list = 1, 2 do
      local newestFirst = redis.call('LRANGE', KEYS[list], -${MAX_HEAD_ENTRIES}, -1)
      for i = #newestFirst, 1, -1 do
        if #entries >= ${MAX_HEAD_ENTRIES} or bytes >= ${MAX_HEAD_BYTES} then return entries end
        local fields = redis.call('HMGET', entry .. newestFirst[i], 'data', 'timestamp')
        if fields[1] then
          entries[#entries + 1] = { newestFirst[i], fields[1], fields[2] }
          bytes = bytes + #fields[1]
        else
          -- Only eviction or a manual delete does this, and the lane must not stop at it.
          redis.call('LREM', KEYS[list], -1, newestFirst[i])
        end
      end
    end
    -- A marker that was set for what has since been completed would wake an idle worker for nothing.
    if #entries == 0 and queueLength() == 0 then redis.call('DEL', entry .. 'marker') end
    return entries
  end`;

/** What LUA_HEAD gives of each entry. `addedAt` is by the clock of the process that added it. */
export type QueueEntry = [id: string, data: string, addedAt: string];

/** BullMQ completes only what it has made active, which takes two long scripts for each entry. */
export const LUA_COMPLETE = `
  local function completeEntry(id)
    if redis.call('DEL', entry .. id) == 1 and redis.call('LREM', active, -1, id) == 0 then
      redis.call('LREM', wait, -1, id)
    end
  end`;

const measure = script<[number, number, string | null, string | null]>(`
  ${LUA_NOW}
  ${LUA_QUEUE}
  local oldest = redis.call('LINDEX', active, -1) or redis.call('LINDEX', wait, -1)
  local addedAt = oldest and redis.call('HGET', entry .. oldest, 'timestamp')
  return { queueLength(), math.max(now - (addedAt or now), 0), oldest, newestIn(active, wait) }`);

export interface QueueSize {
  length: number;
  oldestAgeMs: number;
  oldestId?: string;
  newestId?: string;
}

export async function measureQueue(redis: RedisClient, keys: QueueKeys): Promise<QueueSize> {
  const [length, oldestAgeMs, oldest, newest] = await measure(redis, lineKeys(keys), [keys.entry]);
  return { length, oldestAgeMs, oldestId: oldest ?? undefined, newestId: newest ?? undefined };
}

/** False once the entry has been completed. */
export async function isQueued(redis: RedisClient, keys: QueueKeys, id: string): Promise<boolean> {
  return (await redis.exists(keys.entry + id)) === 1;
}

/** Blocks the connection. True if an entry may have arrived, false if the time ran out. */
export async function untilAdded(
  redis: RedisClient,
  keys: QueueKeys,
  seconds: number,
): Promise<boolean> {
  return (await redis.bzpopmin(keys.marker, seconds)) !== null;
}

/** The shared connection reports its own errors. */
function ignore(): void {}

/** Shares out ids among workers. An id is completed as soon as it is taken, so it may be lost. */
export class IdQueue {
  private readonly queue: BullMq.Queue;
  private readonly worker: BullMq.Worker;

  constructor(connection: RedisClient, { prefix, queue }: QueueKeys) {
    // Loaded here, since lanes need only its script.
    const bullmq = require('bullmq') as typeof BullMq;
    const shared = { connection, prefix, skipVersionCheck: true };
    const streams = { events: { maxLen: 0 } };
    this.queue = new bullmq.Queue(queue, { ...shared, streams }).on('error', ignore);
    // With no processor, since callers take the ids themselves.
    this.worker = new bullmq.Worker(queue, null, {
      ...shared,
      autorun: false,
      skipLockRenewal: true,
      stalledInterval: STALLED_CHECK_EVERY_MS,
    }).on('error', ignore);
    void this.worker.startStalledCheckTimer();
  }

  /** An id that is already waiting keeps its place. */
  async add(ids: string[]): Promise<void> {
    await this.queue.addBulk(
      ids.map((jobId) => ({ name: 'id', data: {}, opts: { jobId, removeOnComplete: true } })),
    );
  }

  async take(most: number): Promise<string[]> {
    const waiting = Math.min(most, await this.queue.getWaitingCount());
    const ids = await Promise.all(
      Array.from({ length: waiting }, async () => {
        const job = await this.worker.getNextJob(NO_JOB_LOCK, { block: false });
        await job?.moveToCompleted(null, NO_JOB_LOCK, false);
        return job?.id ?? [];
      }),
    );
    return ids.flat();
  }

  async close(): Promise<void> {
    await Promise.all([this.worker.close(true), this.queue.close()]);
  }
}

/** Deletes what BullMQ keeps of a queue, with the given entries. */
export async function deleteQueue(
  redis: RedisClient,
  keys: QueueKeys,
  ids: string[],
): Promise<void> {
  const names = ['wait', 'active', 'marker', 'meta', 'id', 'events', ...ids];
  await redis.del(names.map((name) => keys.entry + name));
}
