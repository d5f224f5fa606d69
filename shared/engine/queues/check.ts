import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { RedisClient } from '../../platform/redis/connect';
import { SetupError } from '../../platform/settings/variables';
import type { QueuedRequest } from '../jobs/job';
import { deleteQueue, isQueued, measureQueue } from './bullmq';
import { addEnvelope, completeEnvelopes, readLane } from './envelopes';
import { laneKeys } from './keys';

/** Lua's own errors, as against Redis refusing a command that a script gave it. */
const SCRIPT_ERROR = /^ERR (user_script:|Error compiling script)/;

function fault(why: string): SetupError {
  return new SetupError(
    `BullMQ does not behave as Keylane assumes: ${why}. ` +
      "Install the version that Keylane's package.json names, with no override.",
  );
}

function expect(what: string, seen: unknown, wanted: unknown): void {
  if (!isDeepStrictEqual(seen, wanted)) throw fault(what);
}

/**
 * Sends two envelopes through a lane of its own. Throws a SetupError if BullMQ does not behave as
 * assumed, which could otherwise lose or reorder jobs, and any other error if Redis fails.
 */
export async function checkQueue(redis: RedisClient, redisPrefix: string): Promise<void> {
  const keys = laneKeys(redisPrefix, `check-${randomUUID()}`);
  const sent = ['first', 'second'];
  let ids: string[] = [];
  try {
    for (const id of sent) {
      const request: QueuedRequest = { id, type: 'check', keys: [id], input: {}, acceptedAt: 0 };
      await addEnvelope(redis, keys, { requests: [request] });
    }
    const { envelopes } = await readLane(redis, keys);
    ids = envelopes.map(({ id }) => id);
    expect(
      'entries are not read back in order',
      envelopes.map(({ jobs, addedAt }) => addedAt > 0 && jobs[0]?.id),
      sent,
    );
    expect('adding sets no marker', await redis.exists(keys.marker), 1);
    await completeEnvelopes(redis, keys, envelopes);
    const left = [
      measureQueue(redis, keys).then(({ length }) => length > 0),
      ...ids.map((id) => isQueued(redis, keys, id)),
    ];
    expect('completed entries stay', await Promise.all(left), [false, false, false]);
  } catch (error) {
    const { message } = error as Error;
    throw SCRIPT_ERROR.test(message) ? fault(message) : error;
  } finally {
    await Promise.allSettled([deleteQueue(redis, keys, ids), redis.del(keys.notes, keys.state)]);
  }
}
