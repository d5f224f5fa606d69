import { Job, Worker } from 'bullmq';
import type { FinalJob, QueuedRequest } from '../../../shared/jobs/job';
import type { LaneKeys } from '../../../shared/lanes/keys';
import { dropOrphanNotes } from '../../../shared/lanes/notes';
import type { RedisClient } from '../../../shared/redis/connect';
import { sendTogether } from '../../../shared/redis/connect';
import { script } from '../../../shared/redis/script';

/** Skips BullMQ's own job locks, so that the next owner can complete what this one left. */
const NO_JOB_LOCK = '0';
const MAX_HEAD_ENVELOPES = 256;
const MAX_HEAD_BYTES = 512 * 1024;
const MAX_CONDEMNED = 1000;
const IDLE_WAIT_SECONDS = 1;

export interface Head {
  envelopeIds: string[];
  /** How many of them BullMQ still lists as waiting. */
  waiting: number;
  requests: QueuedRequest[];
  condemned: string[];
}

// The line is the active list and then the wait list, oldest first. Reading it moves nothing,
// so it does not matter who made an envelope active: a frozen ex-owner may move one at any time.
const readHead = script<[string[], string[], number, string[]]>(`
  local ids, bodies, bytes, waiting = {}, {}, 0, 0
  for list = 1, 2 do
    local newestFirst = redis.call('LRANGE', KEYS[list], -${MAX_HEAD_ENVELOPES}, -1)
    for i = #newestFirst, 1, -1 do
      if #ids >= ${MAX_HEAD_ENVELOPES} or bytes >= ${MAX_HEAD_BYTES} then break end
      local body = redis.call('HGET', ARGV[1] .. newestFirst[i], 'data')
      if body then
        ids[#ids + 1], bodies[#bodies + 1] = newestFirst[i], body
        bytes, waiting = bytes + #body, waiting + list - 1
      else
        -- Only eviction or a manual delete does this, and the lane must not stop at it.
        redis.call('LREM', KEYS[list], -1, newestFirst[i])
      end
    end
  end
  -- Completing leaves BullMQ's wake-up marker set, which would cost an idle lane two more looks.
  if redis.call('EXISTS', KEYS[1], KEYS[2]) == 0 then redis.call('DEL', KEYS[4]) end
  return { ids, bodies, waiting, redis.call('SRANDMEMBER', KEYS[3], ${MAX_CONDEMNED}) }`);

/** The worker's end of one lane's BullMQ queue. */
export class Line {
  private readonly worker: Worker;

  constructor(
    private readonly redis: RedisClient,
    private readonly keys: LaneKeys,
    private readonly channel: string,
  ) {
    // No processor, no retries and no stalled check: each would send a job to the back.
    this.worker = new Worker(keys.queue, null, {
      connection: redis,
      prefix: keys.prefix,
      autorun: false,
      skipStalledCheck: true,
      skipLockRenewal: true,
      skipVersionCheck: true,
    });
    this.worker.on('error', () => undefined);
  }

  async head(): Promise<Head> {
    const { active, wait, condemned, marker, envelope } = this.keys;
    const reply = await readHead(this.redis, [active, wait, condemned, marker], [envelope]);
    const requests = reply[1].flatMap((body) => JSON.parse(body) as QueuedRequest[]);
    return { envelopeIds: reply[0], waiting: reply[2], requests, condemned: reply[3] };
  }

  /** As `head` gives them, for a head that is being retried. */
  condemned(): Promise<string[]> {
    return this.redis.srandmember(this.keys.condemned, MAX_CONDEMNED);
  }

  /** Returns when an envelope may have arrived, or after a second. */
  async untilWork(): Promise<void> {
    const woken = await this.worker.getBackend().waitForJob(IDLE_WAIT_SECONDS);
    if (!woken) await dropOrphanNotes(this.redis, this.keys);
  }

  /** Wakes those who wait for the jobs, and drops their notes: PostgreSQL answers from now on. */
  async announce(jobs: FinalJob[]): Promise<void> {
    // On its own, so that it does not wait for the disk flush of what follows.
    const published = this.redis.publish(this.channel, JSON.stringify(jobs));
    sendTogether(this.redis);
    await Promise.all([published, this.redis.hdel(this.keys.notes, ...jobs.map(({ id }) => id))]);
  }

  /** Announces the last jobs of a head and completes its envelopes, in that order on the wire. */
  async finish(head: Head, jobs: FinalJob[]): Promise<void> {
    await Promise.all([this.announce(jobs), this.activate(head), this.complete(head)]);
  }

  /** BullMQ completes only active jobs. Moving more than the head's own does no harm. */
  async activate({ waiting }: Pick<Head, 'waiting'>): Promise<void> {
    const backend = this.worker.getBackend();
    await Promise.all(Array.from({ length: waiting }, () => backend.moveToActive(NO_JOB_LOCK)));
  }

  private async complete({ envelopeIds, condemned, requests }: Head): Promise<void> {
    await Promise.all(
      envelopeIds.map((id) =>
        new Job(this.worker, 'envelope', null, { removeOnComplete: true }, id).moveToCompleted(
          null,
          NO_JOB_LOCK,
          false,
        ),
      ),
    );
    const served = condemned.filter((id) => requests.some((request) => request.id === id));
    if (served.length > 0) await this.redis.srem(this.keys.condemned, served);
  }

  close(): Promise<void> {
    return this.worker.close(true);
  }
}
