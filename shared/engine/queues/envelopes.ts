import { randomUUID } from 'node:crypto';
import type { RedisClient } from '../../platform/redis/connect';
import { script } from '../../platform/redis/script';
import type { Marks, QueuedJob, QueuedRequest, StoredEnvelope } from '../jobs/job';
import type { Envelope, LaneHead, LaneJob } from '../scheduling/ports';
import type { QueueEntry } from './bullmq';
import { lineKeys, LUA_ADD, LUA_COMPLETE, LUA_HEAD, LUA_QUEUE } from './bullmq';
import type { LaneKeys } from './keys';
import type { NoteAnswer } from './notes';
import { LUA_NOTES, noteOf, placeOf } from './notes';

export const MAX_FAIL_REQUESTS = 1000;
/** Lua can pass only so many values to a command. */
const IDS_PER_COMMAND = 1000;

const add = script<[settled: number, ...NoteAnswer[]]>(`
  ${LUA_QUEUE}
  ${LUA_ADD}
  ${LUA_NOTES}
  local id, addedAt, limit = ARGV[2], ARGV[3], tonumber(ARGV[4])
  local marks, rivals = cjson.decode(ARGV[5]), cjson.decode(ARGV[6])
  for i, lane in ipairs(rivals) do
    marks[lane] = newestIn(KEYS[3 + 2 * i], KEYS[4 + 2 * i]) or nil
  end
  local reply, requests = { settled }, {}
  for i = 7, #ARGV, 3 do
    local answer, admitted = note(ARGV[i], ARGV[i + 1], limit)
    reply[#reply + 1] = answer
    if admitted then requests[#requests + 1] = ARGV[i + 2] end
  end
  if #requests > 0 then
    local data = '{"marks":' .. cjson.encode(marks) .. ',"requests":[' .. table.concat(requests, ',') .. ']}'
    addEntry(id, data, addedAt)
    endNotes()
  end
  return reply`);

const read = script<[QueueEntry[], string[]]>(`
  ${LUA_QUEUE}
  ${LUA_HEAD}
  return { readHead(), redis.call('SRANDMEMBER', KEYS[3], ${MAX_FAIL_REQUESTS}) }`);

const complete = script<null>(`
  ${LUA_QUEUE}
  ${LUA_COMPLETE}
  local firstNote = 3 + ARGV[2]
  for i = firstNote, #ARGV, ${IDS_PER_COMMAND} do
    redis.call('HDEL', KEYS[3], unpack(ARGV, i, math.min(i + ${IDS_PER_COMMAND - 1}, #ARGV)))
  end
  for i = 3, firstNote - 1 do completeEntry(ARGV[i]) end`);

export interface NewEnvelope {
  requests: QueuedRequest[];
  /** Lanes to mark in the same step, which takes a Redis that holds all lanes on one server. */
  rivals?: LaneKeys[];
  /** Those that were read beforehand. */
  marks?: Marks;
  backlogLimit?: number;
}

/**
 * Notes the requests and adds their envelope, both or neither. Gives each one's place in line, or
 * undefined where the backlog had no room for it. A repeat goes in again, for the worker to drop.
 */
export async function addEnvelope(
  redis: RedisClient,
  keys: LaneKeys,
  { requests, rivals = [], marks = {}, backlogLimit = Number.MAX_SAFE_INTEGER }: NewEnvelope,
): Promise<(QueuedJob | undefined)[]> {
  // BullMQ's own counter would reuse ids after Redis is emptied, and a worker that slept through
  // that could then complete an envelope that it never read.
  const args = [keys.entry, randomUUID(), Date.now(), backlogLimit];
  args.push(JSON.stringify(marks), JSON.stringify(rivals.map(({ lane }) => lane)));
  for (const request of requests) args.push(request.id, noteOf(request), JSON.stringify(request));
  const [settled, ...answers] = await add(
    redis,
    [...lineKeys(keys), keys.notes, keys.state, ...rivals.flatMap(lineKeys)],
    args,
  );
  return requests.map((request, index) => placeOf(request, answers[index] as NoteAnswer, settled));
}

export async function readLane(redis: RedisClient, keys: LaneKeys): Promise<LaneHead> {
  const { lane } = keys;
  const [entries, failRequests] = await read(
    redis,
    [...lineKeys(keys), keys.failRequests],
    [keys.entry],
  );
  const envelopes = entries.map(([id, json, addedAt]): Envelope => {
    const data = JSON.parse(json) as StoredEnvelope;
    const { requests, marks } = Array.isArray(data) ? { requests: data, marks: undefined } : data;
    const jobs = requests as LaneJob[];
    for (const job of jobs) job.lane = lane;
    return { id, addedAt: Number(addedAt), lane, marks, jobs };
  });
  return { envelopes, failRequests };
}

/** Removes envelopes near the lane's head with their notes, unless another worker has. */
export async function completeEnvelopes(
  redis: RedisClient,
  keys: LaneKeys,
  envelopes: Envelope[],
): Promise<void> {
  const args = [keys.entry, envelopes.length, ...envelopes.map(({ id }) => id)];
  for (const { jobs } of envelopes) for (const { id } of jobs) args.push(id);
  await complete(redis, [...lineKeys(keys), keys.notes], args);
}
