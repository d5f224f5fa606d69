import type { QueuedJob, QueuedRequest } from '../jobs/job';
import type { RedisClient } from '../redis/connect';
import { LUA_NOW, script } from '../redis/script';
import type { LaneKeys } from './keys';

/**
 * A note says that a request is in line, which its envelope cannot be asked by job id.
 * Stored as "position acceptedAt type key".
 */

/** Far longer than intake waits between writing notes and adding their envelope. */
const ORPHAN_AFTER_MS = 10_000;
const FULL = 0;

// Per request the reply is FULL, its position, or the note that an earlier copy left.
const write = script<[number, ...(number | string)[]]>(`
  ${LUA_NOW}
  local notes, state, limit = KEYS[1], KEYS[2], tonumber(ARGV[1])
  local position = tonumber(redis.call('HGET', state, 'accepted') or 0)
  local depth = redis.call('HLEN', notes)
  local reply = { position - depth }
  -- Repeats add envelopes but no notes, and must not grow the queue without bound.
  local flooded = redis.call('LLEN', KEYS[3]) >= limit
  for i = 2, #ARGV, 2 do
    local id, urgent = ARGV[i], string.byte(ARGV[i + 1]) == 33
    local answer = ${FULL}
    if urgent or (depth < limit and not flooded) then
      local note = string.format('%d ', position + 1) .. string.sub(ARGV[i + 1], 2)
      if redis.call('HSETNX', notes, id, note) == 1 then
        position, depth = position + 1, depth + 1
        answer = position
      else
        answer = redis.call('HGET', notes, id)
      end
    elseif not flooded then
      answer = redis.call('HGET', notes, id) or ${FULL}
    end
    reply[#reply + 1] = answer
  end
  redis.call('HSET', state, 'accepted', string.format('%d', position), 'notedAt', now)
  return reply`);

const read = script<[number, ...(string | null)[]]>(`
  local accepted = tonumber(redis.call('HGET', KEYS[2], 'accepted') or 0)
  return { accepted - redis.call('HLEN', KEYS[1]), unpack(redis.call('HMGET', KEYS[1], unpack(ARGV))) }`);

const dropOrphans = script<number>(`
  ${LUA_NOW}
  local notedAt = tonumber(redis.call('HGET', KEYS[2], 'notedAt') or 0)
  if now - notedAt < ${ORPHAN_AFTER_MS} or redis.call('EXISTS', KEYS[3], KEYS[4]) > 0 then return 0 end
  if redis.call('EXISTS', KEYS[1], KEYS[5]) == 0 then return 0 end
  return redis.call('UNLINK', KEYS[1], KEYS[5])`);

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
    acceptedAt: new Date(acceptedAt).toISOString(),
  };
}

function fromNote(id: string, note: string, settled: number): QueuedJob {
  const [position, acceptedAt, type = '', ...key] = note.split(' ');
  const request = { id, type, keys: [key.join(' ')], acceptedAt: Number(acceptedAt) };
  return queuedJob(request, Number(position), settled);
}

/** Gives each request its place in line, or undefined where the backlog has no room for it. */
export async function writeNotes(
  redis: RedisClient,
  keys: LaneKeys,
  entries: { request: QueuedRequest; urgent: boolean }[],
  backlogLimit: number,
): Promise<(QueuedJob | undefined)[]> {
  const args: (string | number)[] = [backlogLimit];
  for (const { request, urgent } of entries) {
    const mark = urgent ? '!' : '.';
    args.push(request.id, `${mark}${request.acceptedAt} ${request.type} ${request.keys[0]}`);
  }
  const [settled, ...answers] = await write(redis, [keys.notes, keys.state, keys.wait], args);
  return entries.map(({ request }, index) => {
    const answer = answers[index] as number | string;
    if (typeof answer === 'string') return fromNote(request.id, answer, settled);
    return answer === FULL ? undefined : queuedJob(request, answer, settled);
  });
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

/** An API that died between its two writes left notes that no envelope will ever clear. */
export async function dropOrphanNotes(redis: RedisClient, keys: LaneKeys): Promise<void> {
  await dropOrphans(redis, [keys.notes, keys.state, keys.wait, keys.active, keys.condemned]);
}
