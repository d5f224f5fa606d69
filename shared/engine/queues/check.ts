import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { RedisClient } from '../../platform/redis/connect';
import { SetupError } from '../../platform/settings/variables';
import type { QueuedRequest } from '../jobs/job';
import { deleteQueue, isQueued, measureQueue } from './bullmq';
import { addEnvelope, completeEnvelopes, readLane } from './envelopes';
import { laneKeys } from './keys';

function expect(what: string, seen: unknown, wanted: unknown): void {
  if (isDeepStrictEqual(seen, wanted)) return;
  throw new SetupError(
    `BullMQ does not behave as Keylane assumes: ${what}. ` +
      "Install the version that Keylane's package.json names, with no override.",
  );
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
    expect('adding sets no marker', await redis.exists(keys.marker), 1);
    expect(
      'entries are not read back in order',
      envelopes.map(({ jobs, addedAt }) => addedAt > 0 && jobs[0]?.id),
      sent,
    );
    await completeEnvelopes(redis, keys, envelopes);
    const left = [
      measureQueue(redis, keys).then(({ length }) => length > 0),
      ...ids.map((id) => isQueued(redis, keys, id)),
    ];
    expect('completed entries stay', await Promise.all(left), [false, false, false]);
  } finally {
    await Promise.allSettled([deleteQueue(redis, keys, ids), redis.del(keys.notes, keys.state)]);
  }
}
