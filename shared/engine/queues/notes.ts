import type { RedisClient } from '../../platform/redis/connect';
import { LUA_NOW, script } from '../../platform/redis/script';
import type { QueuedJob, QueuedRequest } from '../jobs/job';
import { isoTime } from '../jobs/times';
import { lineKeys, LUA_QUEUE } from './bullmq';
import type { LaneKeys } from './keys';

/**
 * A note says that a request is in line, since an envelope cannot be found by job id.
 * Stored as "position acceptedAt type key".
 */

/** Far longer than an API of 0.1.0 waits between writing notes and adding their envelope. */
const ORPHAN_AFTER_MS = 10_000;
const FULL = 0;

/** A new position, the note that an earlier copy left, or FULL. */
export type NoteAnswer = number | string;

/** Follows LUA_QUEUE. A script calls `note` for each request, and then `endNotes`. */
export const LUA_NOTES = `
  ${LUA_NOW}
  local notes, state = KEYS[3], KEYS[4]
  local position = tonumber(redis.call('HGET', state, 'accepted') or 0)
  local depth = redis.call('HLEN', notes)
  local settled, envelopes = position - depth, queueLength()
  local function note(id, text, limit)
    -- Repeats add envelopes but no notes, and must not grow the queue without bound.
    if envelopes >= limit then return ${FULL}, false end
    if depth < limit and redis.call('HSETNX', notes, id, string.format('%d ', position + 1) .. text) == 1 then
      position, depth = position + 1, depth + 1
      return position, true
    end
    local earlier = redis.call('HGET', notes, id)
    return earlier or ${FULL}, earlier
  end
  local function endNotes()
    redis.call('HSET', state, 'accepted', string.format('%d', position), 'notedAt', now)
  end`;

const read = script<[number, ...(string | null)[]]>(`
  local accepted = tonumber(redis.call('HGET', KEYS[2], 'accepted') or 0)
  return { accepted - redis.call('HLEN', KEYS[1]), unpack(redis.call('HMGET', KEYS[1], unpack(ARGV))) }`);

const dropOrphans = script<number>(`
  ${LUA_NOW}
  ${LUA_QUEUE}
  local notedAt = tonumber(redis.call('HGET', KEYS[4], 'notedAt') or 0)
  if now - notedAt < ${ORPHAN_AFTER_MS} or queueLength() > 0 then return 0 end
  if redis.call('EXISTS', KEYS[3]) == 0 then return 0 end
  return redis.call('UNLINK', KEYS[3])`);

function queuedJob(
  { id, type, keys, acceptedAt }: Omit<QueuedRequest, 'input'>,
  position: number,
  settled: number,
): QueuedJob {
  return {
    id,
    type,
    key: keys[0] as string,
    status: 'queued',
    ahead: Math.max(position - settled - 1, 0),
    acceptedAt: isoTime(acceptedAt),
  };
}

function fromNote(id: string, note: string, settled: number): QueuedJob {
  const [position, acceptedAt, type = '', ...key] = note.split(' ');
  const request = { id, type, keys: [key.join(' ')], acceptedAt: Number(acceptedAt) };
  return queuedJob(request, Number(position), settled);
}

export function noteOf({ acceptedAt, type, keys }: QueuedRequest): string {
  return `${acceptedAt} ${type} ${keys[0]}`;
}

/** The request's place in line, or undefined where the backlog had no room for it. */
export function placeOf(
  request: QueuedRequest,
  answer: NoteAnswer,
  settled: number,
): QueuedJob | undefined {
  if (typeof answer === 'string') return fromNote(request.id, answer, settled);
  return answer === FULL ? undefined : queuedJob(request, answer, settled);
}

export async function readNotes(
  redis: RedisClient,
  keys: LaneKeys,
  ids: string[],
): Promise<(QueuedJob | undefined)[]> {
  const [settled, ...notes] = await read(redis, [keys.notes, keys.state], ids);
  return notes.map((note, index) =>
    note === null ? undefined : fromNote(ids[index] as string, note, settled),
  );
}

/** Clears notes whose envelope was evicted, or never added by an API of 0.1.0 that died. */
export async function dropOrphanNotes(redis: RedisClient, keys: LaneKeys): Promise<void> {
  await dropOrphans(redis, [...lineKeys(keys), keys.notes, keys.state]);
}
