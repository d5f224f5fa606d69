// An envelope cannot be found by job id, so each request in a lane has a note. A note is stored as "position
// acceptedAt type key", where the position counts the requests that the lane has accepted. When a request is
// sent again, its position becomes "first/latest", such as "17/42". The first number keeps the request's
// place in line. The latest keeps the note from being cleared as an orphan too early.
import type { RedisClient } from '../../platform/redis/connect';
import { script } from '../../platform/redis/script';
import type { Marks, QueuedJob, QueuedRequest } from '../jobs/job';
import { isoTime } from '../jobs/times';
import type { LaneLoad } from '../scheduling/ports';
import type { LaneKeys } from './keys';

const FULL = 0;
/** Lua can pass only so many values to a command. */
const IDS_PER_COMMAND = 1000;

/** The answer for one request: its new position, the note that it already had if it is a repeat, or FULL. */
type NoteAnswer = number | string;

const LUA_MARK = `
  local function markOf(notes, state)
    return redis.call('EXISTS', notes) == 1 and tonumber(redis.call('HGET', state, 'number') or 0)
  end`;

const LUA_UNCOUNT = `
  local function uncount(key, requests)
    if redis.call('HINCRBY', KEYS[3], key, '-' .. requests) <= 0 then redis.call('HDEL', KEYS[3], key) end
  end`;

const mark = script<number | null>(`${LUA_MARK} return markOf(KEYS[1], KEYS[2])`);

// An envelope's number is at least the time in microseconds, so numbers still rise after Redis is emptied.
const write = script<[number: number, marks: (number | null)[], settled: number, NoteAnswer[]]>(`
  ${LUA_MARK}
  local notes, state, counts, limit = KEYS[1], KEYS[2], KEYS[3], tonumber(ARGV[1])
  local marks, answers, onKey = {}, {}, {}
  for i = 4, #KEYS, 2 do marks[#marks + 1] = markOf(KEYS[i], KEYS[i + 1]) end
  local last, time = redis.call('HMGET', state, 'accepted', 'number'), redis.call('TIME')
  local number = math.max((last[2] or 0) + 1, time[1] * 1000000 + time[2])
  local position, depth = tonumber(last[1] or 0), redis.call('HLEN', notes)
  local settled = position - depth
  if depth == 0 then redis.call('DEL', counts) end
  for i = 2, #ARGV, 3 do
    local id, key, answer = ARGV[i], ARGV[i + 1], ${FULL}
    local count = onKey[key] or tonumber(redis.call('HGET', counts, key) or 0)
    local next = string.format('%d ', position + 1)
    if count < limit and depth < 2 * limit and redis.call('HSETNX', notes, id, next .. ARGV[i + 2] .. key) == 1 then
      position, depth = position + 1, depth + 1
      answer = position
    elseif count < 2 * limit then
      answer = redis.call('HGET', notes, id) or ${FULL}
      if answer ~= ${FULL} then redis.call('HSET', notes, id, (string.gsub(answer, '^(%d+)%S* ', '%1/' .. next))) end
    end
    if answer ~= ${FULL} then onKey[key] = count + 1 end
    answers[#answers + 1] = answer
  end
  for key, count in pairs(onKey) do redis.call('HSET', counts, key, count) end
  redis.call('HSET', state, 'accepted', string.format('%d', position), 'number', string.format('%d', number))
  return { number, marks, settled, answers }`);

const read = script<[number, ...(string | null)[]]>(`
  local accepted = tonumber(redis.call('HGET', KEYS[2], 'accepted') or 0)
  return { accepted - redis.call('HLEN', KEYS[1]), unpack(redis.call('HMGET', KEYS[1], unpack(ARGV))) }`);

// ARGV: how many keys there are, each key with its number of requests, and then the ids.
const remove = script<null>(`
  ${LUA_UNCOUNT}
  local firstId = 2 + 2 * ARGV[1]
  for i = firstId, #ARGV, ${IDS_PER_COMMAND} do
    redis.call('HDEL', KEYS[1], unpack(ARGV, i, math.min(i + ${IDS_PER_COMMAND - 1}, #ARGV)))
  end
  if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('UNLINK', KEYS[3]) return end
  for i = 2, firstId - 1, 2 do uncount(ARGV[i], ARGV[i + 1]) end`);

const removeUpTo = script<[cursor: string, removed: number]>(`
  ${LUA_UNCOUNT}
  local step, removed = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', ${IDS_PER_COMMAND}), 0
  for i = 1, #step[2], 2 do
    local latest, key = string.match(step[2][i + 1], '(%d+) %S+ %S+ (.*)$')
    if tonumber(latest) <= tonumber(ARGV[2]) then
      removed = removed + redis.call('HDEL', KEYS[1], step[2][i])
      uncount(key, 1)
    end
  end
  return { step[1], removed }`);

function own({ notes, state, counts }: LaneKeys): string[] {
  return [notes, state, counts];
}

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
  const [position = '', acceptedAt, type = '', ...key] = note.split(' ');
  const request = { id, type, keys: [key.join(' ')], acceptedAt: Number(acceptedAt) };
  return queuedJob(request, parseInt(position), settled);
}

function marksOf(lanes: LaneKeys[], numbers: (number | null)[]): Marks {
  const marks: Marks = {};
  lanes.forEach(({ lane }, index) => {
    if (numbers[index] != null) marks[lane] = numbers[index];
  });
  return marks;
}

/** Gives the number of the last envelope of each lane. A lane that holds no job is left out. */
export async function markLanes(redis: RedisClient, lanes: LaneKeys[]): Promise<Marks> {
  return marksOf(
    lanes,
    await Promise.all(lanes.map(({ notes, state }) => mark(redis, [notes, state]))),
  );
}

export interface Notes {
  /** The number and the marks for the envelope that will carry these requests. */
  number: number;
  marks: Marks;
  /** Each request's place in line, or undefined where the backlog had no room for it. */
  places: (QueuedJob | undefined)[];
}

/**
 * Writes a note for each request. The same script reads the marks of the `rivals`, which are the other lanes
 * that may hold jobs on the same keys. One key may have `limit` requests in the lane, and all keys together
 * twice as many, so that a flood on one key never shuts out the other keys.
 */
export async function writeNotes(
  redis: RedisClient,
  keys: LaneKeys,
  requests: QueuedRequest[],
  { rivals, limit }: { rivals: LaneKeys[]; limit: number },
): Promise<Notes> {
  const args: (string | number)[] = [limit];
  for (const { id, keys, acceptedAt, type } of requests)
    args.push(id, keys[0] as string, `${acceptedAt} ${type} `);
  const marked = rivals.flatMap(({ notes, state }) => [notes, state]);
  const [number, marks, settled, answers] = await write(redis, [...own(keys), ...marked], args);
  const places = requests.map((request, index) => {
    const answer = answers[index] as NoteAnswer;
    if (typeof answer === 'string') return fromNote(request.id, answer, settled);
    return answer === FULL ? undefined : queuedJob(request, answer, settled);
  });
  return { number, marks: marksOf(rivals, marks), places };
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

/** `firstKeys` has the key under which each request was noted. */
export async function removeNotes(
  redis: RedisClient,
  keys: LaneKeys,
  ids: string[],
  firstKeys: string[],
): Promise<void> {
  const counts = new Map<string, number>();
  for (const key of firstKeys) counts.set(key, (counts.get(key) ?? 0) + 1);
  await remove(redis, own(keys), [counts.size, ...[...counts].flat(), ...ids]);
}

export async function measureLane(
  redis: RedisClient,
  { lane, notes, counts }: LaneKeys,
): Promise<LaneLoad> {
  const [jobs, keys] = await Promise.all([redis.hlen(notes), redis.hlen(counts)]);
  return { lane, jobs, keys };
}

/** The position of the last note, and the number of the last envelope. */
export async function readLastNote(
  redis: RedisClient,
  { state }: LaneKeys,
): Promise<{ position: number; number: number }> {
  const [position, number] = await redis.hmget(state, 'accepted', 'number');
  return { position: Number(position), number: Number(number) };
}

/** Removes the notes whose latest position is at most `position`, and gives how many it removed. */
export async function removeNotesUpTo(
  redis: RedisClient,
  keys: LaneKeys,
  position: number,
): Promise<number> {
  let [cursor, total] = ['0', 0];
  do {
    const [next, removed] = await removeUpTo(redis, own(keys), [cursor, position]);
    [cursor, total] = [next, total + removed];
  } while (cursor !== '0');
  return total;
}
